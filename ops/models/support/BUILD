load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_test")

package(default_visibility = ["//ops/models:__pkg__"])

[
    kg_cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        deps = deps,
    )
    for name, deps in {
        "attention": [
            ":net",
            "//ops/llm/support:forward",
        ],
        "encoder_attention": [
            ":attention",
            ":norms",
            ":products",
            "//ops/llm/support:backward",
        ],
        "net": ["//testing:model"],
        "norms": [
            ":net",
            "//kernels/layers:rowwise",
            "//kernels/norm:data_gradient",
            "//kernels/norm:layernorm",
            "//kernels/norm:weight_gradient",
            "//kernels/softmax",
        ],
        "products": [
            ":net",
            "//kernels/gemm",
            "//kernels/layers:skinny_gemm",
            "//kernels/reduce",
        ],
        "tokens": [
            ":net",
            "//kernels/layers:pointwise",
            "//kernels/layers:rowwise",
        ],
        "vision": [
            ":net",
            "//kernels/layers:direct",
            "//kernels/layers:pointwise",
            "//kernels/reduce",
            "//kernels/window:pool",
        ],
    }.items()
]

cc_test(
    name = "hard_inputs_test",
    srcs = ["hard_inputs_test.cc"],
    tags = ["kernelgate_correctness"],
    deps = [
        ":norms",
        ":tokens",
        "//testing/mains:correctness_main",
    ],
)
