load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//ops/gemm/support"],
    )
    for name in [
        "gemm_splitk",
        "gemm_streamk",
        "gemm_universal_reduce",
        "gemm_universal_streamk",
    ]
]

kernelgate_op_group(name = "ops")
