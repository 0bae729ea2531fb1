# The public API. Its layers, from the bottom, are spec, problem, device, verify, timing and mains.

load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//visibility:public"])

# An op is written with this.
kg_cc_library(
    name = "op",
    srcs = ["tabulate.cc"],
    hdrs = [
        "op.h",
        "tabulate.h",
    ],
    deps = [
        "//testing/problem",
        "//testing/spec",
    ],
)

# A model is written with this.
kg_cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        ":op",
        "//common:status_macros",
        "//runtime:graph",
        "//testing/problem",
        "//testing/spec",
        "//third_party:abseil",
    ],
)
