load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test", "kg_folder_library")
load("//build_defs:rules.bzl", "cc_binary")

# Reads result files, ours and other tools'.
kg_folder_library(
    name = "readers",
    visibility = [
        "//perf_gates:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//common:cpp_names",
        "//common:files",
        "//common:status_macros",
        "//common:string_view",
        "//common:text",
        "//perf_gates/io",
        "//perf_gates/proto:results_proto",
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
        "kernel_trace_test.cc",
        "log_formats_test.cc",
        "named_columns_test.cc",
        "tool_formats_test.cc",
    ],
    deps = [
        ":readers",
        ":test_support",
        "//third_party:abseil",
    ],
)

cc_binary(
    name = "samples_check",
    testonly = True,
    srcs = ["samples_check_main.cc"],
    tags = ["manual"],
    deps = [
        ":readers",
        "//third_party:gtest",
    ],
)

cc_binary(
    name = "scaling_benchmark",
    srcs = ["scaling_benchmark_main.cc"],
    deps = [
        ":readers",
        "//perf_gates/reports",
        "//third_party:abseil",
        "//third_party:benchmark",
    ],
)
