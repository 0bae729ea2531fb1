load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//cpu:__subpackages__"])

kg_cc_library(
    name = "problem",
    srcs = [
        "guarded_floats.cc",
        "problem.cc",
    ],
    hdrs = [
        "guarded_floats.h",
        "problem.h",
    ],
    deps = [
        "//common:string_util",
        "//cpu/kernels:engine",
        "//runtime/harness:values",
        "//testing/spec",
    ],
)

# buddy-benchmark's 17 ops and its feed-forward layer, timed at its shapes.
kg_cc_library(
    name = "ops",
    srcs = [
        "maps.cc",
        "products.cc",
        "rows.cc",
        "windows.cc",
    ],
    deps = [":problem"],
    alwayslink = True,
)
