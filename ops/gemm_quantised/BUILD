load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//ops/gemm/support"],
    )
    for name in [
        "batched_gemm_b_scale",
        "gemm_ab_scale",
        "gemm_b_scale",
        "gemm_multiply_multiply",
        "gemm_multiply_multiply_weight_preshuffle",
    ]
]

kernelgate_op_group(name = "ops")
