load("//build_defs:cc.bzl", "kg_cc_library")

kg_cc_library(
    name = "readers",
    srcs = ["read_results.cc"],
    hdrs = ["read_results.h"],
    visibility = [
        "//perf_gates:__subpackages__",
        "//testing:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":formats",
        ":input",
        "//common:files",
        "//common:status_macros",
        "//perf_gates:results_io",
        "//perf_gates/proto:results_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "formats",
    srcs = [
        "ck_problem.cc",
        "ck_profiler.cc",
        "google_benchmark.cc",
        "nvbench.cc",
        "results_builder.cc",
        "rocblas_bench.cc",
    ],
    hdrs = [
        "ck_problem.h",
        "formats.h",
        "results_builder.h",
    ],
    deps = [
        ":input",
        "//common:status_macros",
        "//perf_gates:results_io",
        "//perf_gates/proto:results_proto",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "input",
    srcs = [
        "decode.cc",
        "fields.cc",
        "json.cc",
        "json_scan.cc",
    ],
    hdrs = [
        "decode.h",
        "fields.h",
        "file_limits.h",
        "json.h",
        "json_scan.h",
    ],
    deps = [
        "//common:status_macros",
        "//perf_gates/reports:text",
        "//third_party:abseil",
        "//third_party:simdjson",
    ],
)
