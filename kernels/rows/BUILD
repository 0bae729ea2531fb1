load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")

kg_cc_library(
    name = "plan",
    srcs = [
        "geometry.cc",
        "plan.cc",
    ],
    hdrs = [
        "geometry.h",
        "plan.h",
    ],
    deps = [
        "//kernels:sizes",
        "//runtime:launch",
    ],
)

# Headers for device files only.
kg_cc_library(
    name = "rows",
    hdrs = [
        "kernel.h",
        "merge.h",
        "walker.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        ":plan",
        "//kernels:sizes",
        "//runtime/kernel",
    ],
)

kg_cc_test(
    name = "plan_test",
    srcs = [
        "geometry_test.cc",
        "plan_test.cc",
    ],
    deps = [":plan"],
)
