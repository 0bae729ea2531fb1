load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:device.bzl", "EMULATOR_ONLY")

kg_cc_library(
    name = "sizes",
    hdrs = ["sizes.h"],
    visibility = [":__subpackages__"],
    deps = ["//runtime:dtype"],
)

kg_cc_library(
    name = "words",
    hdrs = ["words.h"],
    visibility = [":__subpackages__"],
    deps = ["//runtime:launch"],
)

kg_cc_library(
    name = "refusals",
    testonly = True,
    hdrs = ["refusals.h"],
    visibility = [":__subpackages__"],
)

# This tests what the ops' tests cannot reach. It needs memory that is free only on the emulator.
kg_cc_test(
    name = "launchers_test",
    srcs = [
        "arguments_test.cc",
        "far_offsets_test.cc",
        "float8_test.cc",
        "gemm_arguments_test.cc",
        "layers_arguments_test.cc",
        "llm_arguments_test.cc",
        "moe_arguments_test.cc",
        "single_ops_arguments_test.cc",
    ],
    target_compatible_with = EMULATOR_ONLY,
    deps = [
        ":refusals",
        "//kernels/attention:backward",
        "//kernels/attention:forward",
        "//kernels/attention:paged",
        "//kernels/conv",
        "//kernels/conv:bias",
        "//kernels/conv:repack",
        "//kernels/copy",
        "//kernels/gemm",
        "//kernels/layers:direct",
        "//kernels/layers:rowwise",
        "//kernels/layers:skinny_gemm",
        "//kernels/llm:rmsnorm",
        "//kernels/llm:rope",
        "//kernels/llm:silu_mul",
        "//kernels/map",
        "//kernels/moe",
        "//kernels/norm:batchnorm_forward",
        "//kernels/norm:batchnorm_gradient",
        "//kernels/norm:batchnorm_inference",
        "//kernels/norm:data_gradient",
        "//kernels/norm:layernorm",
        "//kernels/norm:weight_gradient",
        "//kernels/random",
        "//kernels/reduce",
        "//kernels/reduce:fused",
        "//kernels/select",
        "//kernels/softmax",
        "//kernels/transfer",
        "//kernels/window:depthwise",
        "//runtime:device",
    ],
)
