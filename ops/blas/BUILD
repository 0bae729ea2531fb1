load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

[
    kernelgate_op(
        name = "blas_" + routine,
        srcs = ["blas_%s.cc" % routine],
        deps = ["//ops/blas/support:" + family],
    )
    for routine, family in {
        "axpy": "elementwise",
        "axpy_batched": "elementwise",
        "axpy_strided_batched": "elementwise",
        "copy": "elementwise",
        "dot": "reductions",
        "dotc": "reductions",
        "gemm": "level3",
        "gemm_ex": "level3",
        "gemv": "level2",
        "ger": "level2",
        "gerc": "level2",
        "iamax": "reductions",
        "nrm2": "reductions",
        "scal": "elementwise",
        "swap": "elementwise",
        "symv": "level2",
    }.items()
]

kernelgate_op_group(
    name = "ops",
    visibility = [
        "//ops:__pkg__",
        "//tools/profiling/sweep/tests:__pkg__",
    ],
)
