load("//build_defs:cc.bzl", "kg_cc_test", "kg_folder_library")
load("//build_defs:device.bzl", "EMULATOR_ONLY", "kernelgate_device_library")

# Records what the correctness tests check, for a pull request's review.
kg_folder_library(
    name = "checks",
    visibility = ["//tools/profiling:__pkg__"],
    deps = [
        "//common:exit_codes",
        "//common:status_macros",
        "//perf_gates/checks",
        "//perf_gates/io",
        "//perf_gates/proto:checks_proto",
        "//runtime:access_log",
        "//runtime:device",
        "//runtime:launch_log",
        "//testing/device",
        "//testing/mains:flags",
        "//testing/problem",
        "//testing/spec",
        "//testing/verify",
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
