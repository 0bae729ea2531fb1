load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:rules.bzl", "cc_binary")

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
        "//common:string_view",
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
        "rocblas_columns.cc",
    ],
    hdrs = [
        "ck_problem.h",
        "formats.h",
        "results_builder.h",
        "rocblas_columns.h",
    ],
    deps = [
        ":input",
        "//common:status_macros",
        "//common:string_view",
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
    visibility = [
        "//tools/cli:__pkg__",
        "//tools/profiling/sweep:__pkg__",
    ],
    deps = [
        "//common:status_macros",
        "//common:string_view",
        "//perf_gates/reports:text",
        "//third_party:abseil",
        "//third_party:simdjson",
    ],
)

kg_cc_library(
    name = "test_support",
    testonly = True,
    srcs = ["test_support.cc"],
    hdrs = ["test_support.h"],
    data = glob(["testdata/*"]),
    deps = [
        ":readers",
        "//common:files",
        "//perf_gates/proto:results_proto",
        "//third_party:abseil",
        "//third_party:gtest",
    ],
)

kg_cc_test(
    name = "readers_test",
    srcs = [
        "fuzz_test.cc",
        "input_test.cc",
        "json_formats_test.cc",
        "log_formats_test.cc",
    ],
    deps = [
        ":formats",
        ":readers",
        ":test_support",
        "//perf_gates/reports:text",
        "//third_party:abseil",
    ],
)

cc_binary(
    name = "samples_check",
    testonly = True,
    srcs = ["samples_check.cc"],
    tags = ["manual"],
    deps = [
        ":readers",
        "//third_party:gtest",
    ],
)

cc_binary(
    name = "scaling_benchmark",
    srcs = ["scaling_benchmark.cc"],
    deps = [
        ":readers",
        "//perf_gates/reports",
        "//third_party:abseil",
        "//third_party:benchmark",
    ],
)
