load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//ops/gemm/support"],
    )
    for name in [
        "batched_gemm",
        "batched_gemm_add_relu_gemm_add",
        "batched_gemm_gemm",
        "batched_gemm_multi_d",
        "batched_gemm_reduce",
        "gemm_universal_batched",
    ]
]

kernelgate_op_group(name = "ops")
