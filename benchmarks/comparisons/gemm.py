"""The GEMMs beside cuBLAS, and the fused ones beside our plain GEMM and PyTorch."""

from __future__ import annotations

from collections.abc import Callable

import torch
from bench import Problem
from cases import Case
from torch import Tensor
from torch.nn import functional

from comparisons import Call, OtherOp, PyTorch, Variant, Workload, random_tensor


def cublas(mean: float) -> list[Variant]:
    return [Variant("cublas", mean=mean)]


def packed(case: Case) -> bool:
    """Leaves the 18 packed shapes of CkGemmShapes(), and CkOnnxShapes()."""
    return bool(
        case.variant == "auto" and case["lda"] == 0 and not case["m"] == case["n"] == case["k"]
    )


def packed_g30(case: Case) -> bool:
    return packed(case) and case["m"] not in (384, 24576)


def plain_gemm(case: Case) -> tuple[str, Problem]:
    names = ("layout", "m", "n", "k", "lda", "ldb", "ldc")
    return "gemm", {"dtype": "f16", **{name: case[name] for name in names}}


def gelu(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def row_means(c: Tensor) -> tuple[Tensor, Tensor]:
    return c.mean(1, dtype=torch.float32), c.square().mean(1, dtype=torch.float32)


# Those that take PyTorch two or more passes after the product, from it and the op's other inputs.
EAGER: dict[str, Callable[..., object]] = {
    "gemm_add_fastgelu": lambda c, d: gelu(c + d),
    "gemm_add_add_fastgelu": lambda c, d0, d1: gelu(c + d0 + d1),
    "gemm_add_multiply": lambda c, d0, d1: (c + d0) * d1,
    "gemm_multiply_add": lambda c, d0, d1: c * d0 + d1,
    "gemm_add_relu_add_layernorm": lambda c, d0, d1, gamma, beta: functional.layer_norm(
        torch.relu(c + d0) + d1, gamma.shape, gamma, beta
    ),
    "gemm_reduce": row_means,
    "gemm_bias_add_reduce": lambda c, bias, d: row_means(c + bias + d),
}


def eager(case: Case) -> Call:
    names = ("a", "b", "bias", "d", "d0", "d1", "gamma", "beta")
    a, b, *others = (random_tensor(case, name) for name in names if case.has(name))
    return lambda: EAGER[case.op](a @ b, *others)


def fused(op: str) -> Workload:
    plain = OtherOp("our plain GEMM", plain_gemm, mean=0.9)
    peers = [plain, PyTorch(eager, mean=1.25)] if op in EAGER else [plain]
    return Workload(f"{op}, f16", [f"{op}/f16/rc/*"], peers)


WORKLOADS = [
    *(
        Workload(
            f"gemm, {dtype}, {layout}",
            [f"gemm/{dtype}/{layout}/*"],
            cublas(0.9 if layout == "rc" else 0.8),
            packed,
        )
        for dtype in ("f16", "bf16")
        for layout in ("rc", "rr", "cr", "cc")
    ),
    Workload("gemm, f32, rr and rc", ["gemm/f32/r?/*"], cublas(0.8), packed_g30),
    Workload("gemm, f32, cr and cc", ["gemm/f32/c?/*"], cublas(0.8), packed_g30),
    Workload("gemm, i8 to i32, rc", ["gemm/i8_i8_i32/rc/*"], cublas(0.8), packed),
    Workload("gemm_universal, f8, rc", ["gemm_universal/f8_f8_bf16/rc/*"], cublas(0.8), packed),
    *(fused(op) for op in ("gemm_bilinear", "gemm_fastgelu", *EAGER)),
    Workload("batched_gemm, f16", ["batched_gemm/f16/*"], cublas(0.85)),
    Workload("grouped_gemm_fixed_nk, f16, NK4", ["grouped_gemm_fixed_nk/f16/*"], cublas(0.85)),
    Workload("grouped_gemm, f16, GR4", ["grouped_gemm/f16/*_lda*"], cublas(1.5)),
    Workload(
        "gemm_splitk, 16 x 2048 x 65536",
        ["gemm_splitk/f16/*/m16_n2048_k65536_splits8"],
        cublas(0.9),
    ),
    Workload(
        "gemm_streamk, 16 x 2048 x 65536", ["gemm_streamk/f16/*/m16_n2048_k65536"], cublas(0.9)
    ),
]
