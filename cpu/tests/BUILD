load("//build_defs:cc.bzl", "kg_cc_test")
load("//build_defs:rules.bzl", "sh_test")
load("//cpu:ops.bzl", "HOST_ONLY", "OPS")

kg_cc_test(
    name = "unit_test",
    srcs = [
        "machine_test.cc",
        "planted_test.cc",
    ],
    target_compatible_with = HOST_ONLY,
    deps = [
        "//common:file_io",
        "//cpu:runner_library",
        "//cpu/kernels:builds",
        "//cpu/ops",
    ],
)

sh_test(
    name = "runner_test",
    size = "small",
    timeout = "moderate",
    srcs = ["runner_test.sh"],
    args = OPS,
    data = [
        "//cpu:negate_perf_test",
        "//cpu:runner",
        "//testing/tests:expect.sh",
        "//tools:kernelgate",
    ],
    target_compatible_with = HOST_ONLY,
)
