load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:defs.bzl", "kernelgate_suite")
load("//build_defs:rules.bzl", "cc_binary")

package(default_visibility = [
    "//perf_gates:__subpackages__",
    "//tools:__subpackages__",
])

kg_cc_library(
    name = "proto_json",
    srcs = ["proto_json.cc"],
    hdrs = ["proto_json.h"],
    deps = [
        "//common:string_view",
        "//perf_gates/reports:text",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)

kg_cc_library(
    name = "results_io",
    srcs = ["results_io.cc"],
    hdrs = ["results_io.h"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":proto_json",
        "//common:files",
        "//common:status_macros",
        "//perf_gates/proto:results_proto",
    ],
)

kg_cc_library(
    name = "stored_gate_main",
    srcs = ["stored_gate_main.cc"],
    hdrs = ["stored_gate_main.h"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:files",
        "//common:subprocess",
        "//perf_gates/runner",
        "//third_party:abseil",
    ],
)

# What kernelgate_benchmark runs.
cc_binary(
    name = "benchmark_gate",
    srcs = ["benchmark_gate_main.cc"],
    visibility = ["//visibility:public"],
    deps = [":stored_gate_main"],
)

# Every op against its stored thresholds, as one suite.
kernelgate_suite(
    name = "ci",
    profiler = "//tools:profiler",
)
