load("//build_defs:device.bzl", "kg_device_library")
load("//build_defs:rules.bzl", "cc_binary", "sh_test")

ROCM_ONLY = select({
    "//build_defs:rocm": [],
    "//conditions:default": ["//runtime:needs_config_rocm"],
})

kg_device_library(
    name = "kernels",
    testonly = True,
    srcs = [
        "global_races.hip",
        "hand_over.hip",
        "narrow_floats.hip",
        "program.hip",
        "waits.hip",
    ],
    hdrs = ["program.h"],
    copts = [
        "--offload-arch=gfx950",
        "-UNDEBUG",
        "-gline-tables-only",
    ],
    target_compatible_with = ROCM_ONLY,
    alwayslink = True,
)

cc_binary(
    name = "program",
    testonly = True,
    deps = [":kernels"],
)

kg_device_library(
    name = "mistakes_op",
    testonly = True,
    srcs = ["mistakes.hip"],
    target_compatible_with = ROCM_ONLY,
    deps = ["//testing:op"],
    alwayslink = True,
)

cc_binary(
    name = "mistakes",
    testonly = True,
    deps = [
        ":mistakes_op",
        "//testing/mains:correctness_main",
    ],
)

sh_test(
    name = "sim_test",
    size = "small",
    timeout = "moderate",
    srcs = ["sim_test.sh"],
    args = [
        "$(location //tools:kernelgate)",
        "$(location :program)",
        "$(location :mistakes)",
    ],
    data = [
        ":mistakes",
        ":program",
        "//runtime/sim",
        "//testing/tests:expect.sh",
        "//tools:kernelgate",
        "@kernelgate_llvm//:libLLVM.so",
    ],
    env = {"KERNELGATE_SIM_LLVM": "$(location @kernelgate_llvm//:libLLVM.so)"},
    tags = ["fake_gpu"],
    target_compatible_with = ROCM_ONLY,
)
