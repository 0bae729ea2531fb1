load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "EMULATOR_ONLY")
load("//build_defs:rules.bzl", "cc_binary", "sh_test")

kg_cc_library(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
)

kg_cc_test(
    name = "dialects_test",
    srcs = [
        "own_dialect_test.cc",
        "rocblas_dialect_test.cc",
    ],
    data = glob(["data/*"]),
    target_compatible_with = EMULATOR_ONLY,
    deps = [
        ":fixture",
        "//common:files",
        "//perf_gates/readers",
        "//testing/device",
        "//third_party:abseil",
        "//tools/profiling/sweep",
    ],
)

sh_test(
    name = "command_test",
    size = "small",
    timeout = "moderate",
    srcs = ["command_test.sh"],
    data = [
        "//testing/tests:expect.sh",
        "//tools:kernelgate",
        "//tools/profiling:test_profiler",
    ],
    target_compatible_with = EMULATOR_ONLY,
)

cc_binary(
    name = "blas_profiler",
    testonly = True,
    target_compatible_with = EMULATOR_ONLY,
    deps = [
        "//ops/blas:ops",
        "//tools/profiling:main",
    ],
)

sh_test(
    name = "blas_test",
    size = "small",
    timeout = "moderate",
    srcs = ["blas_test.sh"],
    data = glob(["data/*"]) + [
        ":blas_profiler",
        "//testing/tests:expect.sh",
    ],
    target_compatible_with = EMULATOR_ONLY,
)

cc_binary(
    name = "samples_check",
    testonly = True,
    srcs = ["samples_check.cc"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    tags = ["manual"],
    deps = [
        "//common:files",
        "//ops/blas:ops",
        "//perf_gates/readers",
        "//testing/device",
        "//third_party:abseil",
        "//third_party:gtest",
        "//tools/profiling/sweep",
    ],
)
