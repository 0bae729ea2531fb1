load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//ops/gemm/support"],
    )
    for name in [
        "contraction_bilinear",
        "contraction_scale",
    ]
]

kernelgate_op_group(name = "ops")
