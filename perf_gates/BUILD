load("//build_defs:defs.bzl", "kernelgate_suite")
load("//build_defs:rules.bzl", "cc_binary")

# What kernelgate_benchmark runs.
cc_binary(
    name = "benchmark_gate",
    srcs = ["benchmark_gate_main.cc"],
    visibility = ["//visibility:public"],
    deps = ["//perf_gates/runner"],
)

# Every op against its stored thresholds, as one suite.
kernelgate_suite(
    name = "ci",
    profiler = "//tools:profiler",
)
