# The programs that an op is linked into. A correctness test links nothing of the perf gates.

load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_library")

package(default_visibility = ["//tools/profiling:__subpackages__"])

kg_cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//common:command_line",
        "//common:duration_flag",
        "//common:exit_codes",
        "//testing/device",
        "//testing/spec",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "correctness_suite",
    srcs = ["correctness_suite.cc"],
    hdrs = ["correctness_suite.h"],
    deps = [
        ":flags",
        "//common:exit_codes",
        "//common:status_macros",
        "//common:subprocess",
        "//testing/spec",
        "//testing/verify",
        "//third_party:abseil",
        "//third_party:gtest",
    ],
)

kg_cc_library(
    name = "perf_suite",
    srcs = ["perf_suite.cc"],
    hdrs = ["perf_suite.h"],
    deps = [
        ":flags",
        "//common:status_macros",
        "//perf_gates/io",
        "//perf_gates/runner",
        "//testing/spec",
        "//testing/timing",
        "//third_party:abseil",
        "//third_party:benchmark",
    ],
)

[
    cc_library(
        name = kind + "_main",
        srcs = [kind + "_main.cc"],
        visibility = ["//visibility:public"],
        deps = [":%s_suite" % kind],
    )
    for kind in [
        "correctness",
        "perf",
    ]
]
