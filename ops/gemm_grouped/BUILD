load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//ops/gemm/support"],
    )
    for name in [
        "grouped_gemm",
        "grouped_gemm_fastgelu",
        "grouped_gemm_fixed_nk",
        "grouped_gemm_multiply_tile_loop",
        "grouped_gemm_tile_loop",
    ]
]

kernelgate_op_group(name = "ops")
