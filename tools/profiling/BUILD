load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "EMULATOR_ONLY")
load("//build_defs:rules.bzl", "cc_binary", "sh_test")

# Link this with any ops to get a profiler for them.
kg_cc_library(
    name = "main",
    srcs = [
        "dump.cc",
        "listing.cc",
        "main.cc",
        "measure_flags.cc",
        "run.cc",
        "run_flags.cc",
        "suite.cc",
        "suite_folder.cc",
        "sweep_command.cc",
    ],
    hdrs = [
        "dump.h",
        "listing.h",
        "measure_flags.h",
        "run.h",
        "run_flags.h",
        "suite.h",
        "suite_folder.h",
        "sweep_command.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":printing",
        "//common:files",
        "//common:status_macros",
        "//common:subprocess",
        "//common:version",
        "//perf_gates:results_io",
        "//perf_gates/html",
        "//perf_gates/proto:results_proto",
        "//perf_gates/reports:table",
        "//perf_gates/reports:text",
        "//perf_gates/runner",
        "//testing:cases",
        "//testing:correctness_suite",
        "//testing:environment",
        "//testing:flags",
        "//testing:instance",
        "//testing:meter",
        "//testing:perf_suite",
        "//testing:results_file",
        "//testing:verify",
        "//third_party:abseil",
        "//tools/profiling/checks",
        "//tools/profiling/sweep:outputs",
    ],
)

kg_cc_library(
    name = "printing",
    srcs = ["printing.cc"],
    hdrs = ["printing.h"],
    deps = [
        "//perf_gates/proto:results_proto",
        "//perf_gates/reports:csv",
        "//perf_gates/reports:table",
        "//perf_gates/reports:text",
        "//perf_gates/reports:units",
        "//perf_gates/statistics",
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
