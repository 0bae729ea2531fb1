# Nothing here may need more than the C++ library: the runner is copied to bare boards.

load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//cpu:__subpackages__"])

kg_cc_library(
    name = "op",
    srcs = [
        "buffer.cc",
        "op.cc",
        "text.cc",
    ],
    hdrs = [
        "buffer.h",
        "op.h",
        "text.h",
    ],
    deps = [
        "//cpu/kernels:engine",
        "//runtime/harness:values",
        "//testing/spec",
    ],
)

kg_cc_library(
    name = "runner",
    srcs = [
        "flags.cc",
        "machine.cc",
        "results.cc",
        "runner.cc",
        "selection.cc",
        "timer.cc",
        "verify.cc",
    ],
    hdrs = [
        "flags.h",
        "machine.h",
        "results.h",
        "runner.h",
        "selection.h",
        "timer.h",
        "verify.h",
    ],
    deps = [
        ":op",
        "//cpu/kernels:builds",
        "//cpu/kernels:openblas",
        "//runtime/harness:values",
    ],
)
