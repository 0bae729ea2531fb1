load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "EMULATOR_ONLY", "kernelgate_device_library")

kg_cc_library(
    name = "checks",
    srcs = [
        "command.cc",
        "recorder.cc",
        "sampler.cc",
        "watch.cc",
    ],
    hdrs = [
        "command.h",
        "recorder.h",
        "sampler.h",
        "watch.h",
    ],
    visibility = ["//tools/profiling:__pkg__"],
    deps = [
        "//common:status_macros",
        "//perf_gates:proto_json",
        "//perf_gates/checks",
        "//perf_gates/proto:checks_proto",
        "//runtime:access_log",
        "//runtime:device",
        "//runtime:launch_log",
        "//testing:cases",
        "//testing:flags",
        "//testing:instance",
        "//testing:op",
        "//testing:session",
        "//testing:verify",
        "//third_party:abseil",
    ],
)

# One kernel, built both ways.
[
    kernelgate_device_library(
        name = "test_kernel_" + name.lower(),
        testonly = True,
        srcs = ["test_kernel.hip"],
        instrument = name == "Instrumented",
        local_defines = ["KERNELGATE_TEST_LAUNCHER=Axpb" + name],
        target_compatible_with = EMULATOR_ONLY,
    )
    for name in [
        "Instrumented",
        "Uninstrumented",
    ]
]

kg_cc_test(
    name = "recorder_test",
    srcs = ["recorder_test.cc"],
    target_compatible_with = EMULATOR_ONLY,
    deps = [
        ":checks",
        ":test_kernel_instrumented",
        ":test_kernel_uninstrumented",
        "//testing:model",
    ],
)
