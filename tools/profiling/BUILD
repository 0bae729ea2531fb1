load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test", "kg_folder_library")
load("//build_defs:device.bzl", "EMULATOR_ONLY")
load("//build_defs:rules.bzl", "cc_binary", "sh_test")

# The commands of a profiler. Link this with any ops to get a profiler for them.
kg_folder_library(
    name = "main",
    implementation_deps = ["//common:json_writer"],
    visibility = ["//visibility:public"],
    deps = [
        "//common:command_line",
        "//common:csv",
        "//common:exit_codes",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//common:table",
        "//common:text",
        "//common:units",
        "//common:version",
        "//perf_gates/html",
        "//perf_gates/io",
        "//perf_gates/proto:results_proto",
        "//perf_gates/runner",
        "//perf_gates/statistics",
        "//testing/device",
        "//testing/mains:correctness_suite",
        "//testing/mains:flags",
        "//testing/mains:perf_suite",
        "//testing/spec",
        "//testing/timing",
        "//testing/verify",
        "//third_party:abseil",
        "//tools/profiling/checks",
        "//tools/profiling/sweep",
    ],
)

# The test cannot link :main, whose main() would take the place of GoogleTest's.
kg_cc_library(
    name = "printing",
    testonly = True,
    srcs = ["printing.cc"],
    hdrs = ["printing.h"],
    deps = [
        "//common:csv",
        "//common:exit_codes",
        "//common:table",
        "//common:text",
        "//common:units",
        "//perf_gates/proto:results_proto",
        "//perf_gates/statistics",
        "//testing/spec",
        "//third_party:abseil",
    ],
)

kg_cc_test(
    name = "printing_test",
    srcs = ["printing_test.cc"],
    deps = [":printing"],
)

cc_binary(
    name = "test_profiler",
    testonly = True,
    srcs = ["test_ops.cc"],
    visibility = ["//tools/profiling:__subpackages__"],
    deps = [
        ":main",
        "//runtime:device",
        "//testing:op",
    ],
)

sh_test(
    name = "suite_test",
    size = "small",
    timeout = "moderate",
    srcs = ["suite_test.sh"],
    data = [
        ":test_profiler",
        "//testing/tests:expect.sh",
        "//tools:kernelgate",
    ],
    target_compatible_with = EMULATOR_ONLY,
)

sh_test(
    name = "profiler_test",
    size = "small",
    timeout = "moderate",
    srcs = ["profiler_test.sh"],
    data = [
        "//:VERSION",
        "//testing/tests:expect.sh",
        "//tools:kernelgate",
        "//tools:profiler",
    ],
    target_compatible_with = EMULATOR_ONLY,
)
