load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:device.bzl", "EMULATOR_ONLY")
load("//build_defs:rules.bzl", "sh_test")

# Link this with any ops to get a profiler for them.
kg_cc_library(
    name = "main",
    srcs = [
        "listing.cc",
        "main.cc",
        "output.cc",
        "run.cc",
        "run_flags.cc",
    ],
    hdrs = [
        "listing.h",
        "output.h",
        "run.h",
        "run_flags.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//common:files",
        "//common:status_macros",
        "//common:version",
        "//perf_gates:results_io",
        "//perf_gates/proto:results_proto",
        "//perf_gates/reports:csv",
        "//perf_gates/reports:table",
        "//perf_gates/reports:text",
        "//perf_gates/reports:units",
        "//perf_gates/statistics",
        "//testing:cases",
        "//testing:correctness_suite",
        "//testing:environment",
        "//testing:flags",
        "//testing:meter",
        "//testing:perf_suite",
        "//third_party:abseil",
    ],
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
