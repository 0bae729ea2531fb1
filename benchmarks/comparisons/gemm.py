"""The GEMMs beside cuBLAS."""

from comparisons import Variant, Workload

WORKLOADS = [
    Workload("16-bit gemm, layout RC", ["gemm/*f16/rc/*"], [Variant("cublas", mean=0.9)]),
    Workload(
        "16-bit gemm, other layouts",
        ["gemm/*f16/*"],
        [Variant("cublas", mean=0.8)],
        where=lambda case: case["layout"] != "rc",
    ),
    Workload("f32 gemm", ["gemm/f32/*"], [Variant("cublas", mean=0.8)]),
]
