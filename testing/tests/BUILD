load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:defs.bzl", "kernelgate_op")
load("//build_defs:device.bzl", "EMULATOR_ONLY", "kg_device_library")
load("//build_defs:rules.bzl", "cc_binary", "sh_test")

exports_files(["expect.sh"])

kg_device_library(
    name = "row_sum_kernel",
    testonly = True,
    srcs = ["row_sum.hip"],
    hdrs = ["row_sum.h"],
    deps = ["//runtime:launch"],
)

kg_cc_library(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
    deps = [
        ":row_sum_kernel",
        "//testing/device",
        "//testing/spec",
        "//third_party:gtest",
    ],
)

kg_cc_library(
    name = "case_test",
    testonly = True,
    hdrs = ["case_test.h"],
    deps = [
        ":fixture",
        "//common:status_macros",
        "//testing/verify",
    ],
)

[
    kg_device_library(
        name = name + "_kernels",
        testonly = True,
        srcs = [name + "_kernels.hip"],
        hdrs = [name + "_kernels.h"],
        deps = [
            "//runtime:dtype",
            "//runtime:launch",
        ],
    )
    for name in [
        "contract",
        "pass",
        "watch",
    ]
]

kg_cc_test(
    name = "contracts_test",
    srcs = [
        "contracts_test.cc",
        "matching_test.cc",
        "passes_test.cc",
        "watch_test.cc",
    ],
    deps = [
        ":case_test",
        ":contract_kernels",
        ":pass_kernels",
        ":watch_kernels",
        "//testing:model",
        "//testing/timing",
    ],
)

kg_cc_test(
    name = "harness_test",
    srcs = [
        "benchmarker_test.cc",
        "cases_test.cc",
        "numerics_test.cc",
        "session_test.cc",
        "truncation_test.cc",
        "verify_test.cc",
    ],
    deps = [
        ":case_test",
        ":fixture",
        "//common:files",
        "//common:status_macros",
        "//runtime:hip",
        "//testing:model",
        "//testing:op",
        "//testing/timing",
        "//testing/verify",
    ],
)

kg_cc_test(
    name = "model_test",
    srcs = ["model_test.cc"],
    deps = [
        ":fixture",
        "//common:status_macros",
        "//runtime:device",
        "//testing:model",
        "//testing/timing",
        "//testing/verify",
    ],
)

# Its tests are run by the story, with thresholds of its own.
kernelgate_op(
    name = "row_sum",
    testonly = True,
    srcs = ["story_op.cc"],
    tags = ["manual"],
    deps = [":row_sum_kernel"],
)

sh_test(
    name = "story_test",
    size = "small",
    timeout = "moderate",
    srcs = ["story_test.sh"],
    data = [
        "expect.sh",
        ":row_sum_perf_test",
        ":row_sum_test",
        "//tools:kernelgate",
    ],
    target_compatible_with = EMULATOR_ONLY,
)

kg_cc_test(
    name = "fake_amd_launches_test",
    srcs = ["fake_amd_launches_test.cc"],
    tags = ["fake_gpu"],
    target_compatible_with = select({
        "//build_defs:rocm": [],
        "//conditions:default": ["//runtime:needs_config_rocm"],
    }),
    deps = [
        "//common:files",
        "//perf_gates/device_code",
        "//runtime:hip",
        "//runtime/tests:everyday_kernels",
        "//testing/timing",
    ],
)

cc_binary(
    name = "exit_code_op",
    testonly = True,
    srcs = ["exit_code_op.cc"],
    deps = [
        "//runtime:device",
        "//testing:op",
        "//testing/mains:correctness_main",
    ],
)

sh_test(
    name = "exit_code_test",
    size = "small",
    srcs = ["exit_code_test.sh"],
    data = [
        "expect.sh",
        ":exit_code_op",
    ],
    target_compatible_with = EMULATOR_ONLY,
)
