load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")

kg_cc_library(
    name = "split",
    hdrs = ["split.h"],
    visibility = ["//ops:__subpackages__"],
)

kg_cc_library(
    name = "plan",
    srcs = [
        "geometry.cc",
        "plan.cc",
        "reduction_plan.cc",
    ],
    hdrs = [
        "geometry.h",
        "plan.h",
        "reduction_plan.h",
    ],
    deps = [
        ":split",
        "//kernels:sizes",
        "//runtime:launch",
        "//runtime/kernel",
    ],
)

# Headers for device files only.
kg_cc_library(
    name = "rows",
    hdrs = [
        "board.h",
        "kernel.h",
        "merge.h",
        "op.h",
        "reduction.h",
        "seat.h",
        "values.h",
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
