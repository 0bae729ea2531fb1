load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//ops/gemm/support"],
    )
    for name in [
        "gemm",
        "gemm_add",
        "gemm_add_add_fastgelu",
        "gemm_add_fastgelu",
        "gemm_add_multiply",
        "gemm_add_relu",
        "gemm_add_silu",
        "gemm_bias_add_reduce",
        "gemm_bilinear",
        "gemm_fastgelu",
        "gemm_multiply_add",
        "gemm_reduce",
        "gemm_universal",
    ]
]

kernelgate_op(
    name = "gemm_add_relu_add_layernorm",
    srcs = ["gemm_add_relu_add_layernorm.cc"],
    deps = [
        "//kernels/norm:layernorm",
        "//ops/gemm/support",
    ],
)

kernelgate_op_group(name = "ops")
