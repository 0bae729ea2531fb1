"""PyTorch's versions of the GEMMs."""

from collections.abc import Callable

import torch
from cases import Case
from torch import Tensor
from torch.nn import functional

from references import Outputs, f32, reference, stored


def fastgelu(x: Tensor) -> Tensor:
    return x * (1 + torch.tanh(x * (0.797885 + 0.035677 * x**2))) / 2


def low_bits(case: Case, name: str, sums: Tensor) -> Tensor:
    """What an output with no epilogue keeps."""
    return sums.long().to(torch.int8) if case.tensors[name].dtype == "i8" else sums


def spread(scales: Tensor, block: tuple[int, int], like: Tensor) -> Tensor:
    spread = scales.repeat_interleave(block[0], -2).repeat_interleave(block[1], -1)
    return spread[..., : like.shape[-2], : like.shape[-1]]


def product(case: Case, suffix: str = "") -> Tensor:
    a, b = case.values("a" + suffix), case.values("b" + suffix)
    if case["dtype"] == "f16_as_f8":
        a, b = stored(a, "f8"), stored(b, "f8")
    if "_i4_" in case["dtype"]:
        pairs = b.to(torch.int8)
        b = torch.stack([pairs << 4 >> 4, pairs >> 4], -2).flatten(-3, -2).double()
        b = b[..., : case["k"], :]
    if case.has("a_scale"):
        a = a * spread(case.values("a_scale"), (case["block_m"], 128), a)
        b = b * spread(case.values("b_scale"), (128, 128), b)
    elif case.has("b_scale"):
        b = stored(b * spread(case.values("b_scale"), (case["block_k"], 1), b), "f16")
    return a @ b


@reference(
    "gemm",
    "gemm_universal",
    "batched_gemm",
    "gemm_universal_batched",
    "gemm_splitk",
    "gemm_streamk",
    "gemm_universal_streamk",
    "gemm_universal_reduce",
    "gemm_ab_scale",
    "gemm_b_scale",
    "batched_gemm_b_scale",
)
def plain(case: Case) -> Outputs:
    return {"c": low_bits(case, "c", product(case))}


# From the product, and the op's other inputs in order.
EPILOGUES: dict[str, Callable[..., Tensor]] = {
    "gemm_fastgelu": fastgelu,
    "gemm_add": torch.add,
    "gemm_add_relu": lambda c, d: torch.relu(c + d),
    "gemm_add_silu": lambda c, d: functional.silu(c + d),
    "gemm_add_fastgelu": lambda c, d: fastgelu(c + d),
    "gemm_add_add_fastgelu": lambda c, d0, d1: fastgelu(c + d0 + d1),
    "gemm_add_multiply": lambda c, d0, d1: (c + d0) * d1,
    "gemm_multiply_add": lambda c, d0, d1: c * d0 + d1,
    "gemm_multiply_multiply": lambda c, d0, d1: c * d0 * d1,
    "gemm_multiply_multiply_weight_preshuffle": lambda c, d0, d1: c * d0 * d1,
}


def operands(case: Case) -> list[Tensor]:
    return [case.values(name) for name in ("bias", "d", "d0", "d1") if case.has(name)]


@reference(*EPILOGUES)
def fused(case: Case) -> Outputs:
    return {"c": EPILOGUES[case.op](product(case), *operands(case))}


@reference("gemm_bilinear")
def bilinear(case: Case) -> Outputs:
    d, a, b = (case.values(name) for name in "dab")
    return {"c": torch.addmm(d, a, b, alpha=case["alpha"], beta=case["beta"])}


@reference("batched_gemm_multi_d")
def multi_d(case: Case) -> Outputs:
    return {"c": sum(operands(case), product(case))} if case["operands"] else plain(case)


@reference("gemm_reduce", "gemm_bias_add_reduce", "batched_gemm_reduce")
def with_row_sums(case: Case) -> Outputs:
    c: Tensor = sum(operands(case), product(case))
    if case.has("sum"):
        return {"c": c, "sum": c.sum(-1), "sum_square": c.square().sum(-1)}
    return {"c": c, "mean": c.mean(-1), "mean_square": c.square().mean(-1)}


@reference("gemm_add_relu_add_layernorm")
def with_layernorm(case: Case) -> Outputs:
    c = torch.relu(product(case) + case.values("d0")) + case.values("d1")
    gamma, beta = case.values("gamma"), case.values("beta")
    return {
        "c": c,
        "h": functional.layer_norm(stored(c, "f16"), [case["n"]], gamma, beta, f32(1e-5)),
    }


@reference("batched_gemm_gemm", "batched_gemm_add_relu_gemm_add")
def chain(case: Case) -> Outputs:
    if not case.has("d0"):
        return {"c": stored(product(case), "f16") @ case.values("b1")}
    inner = stored(torch.relu(product(case) + case.values("d0")), "f16")
    return {"c": inner @ case.values("b1") + case.values("d1")}


@reference(
    "grouped_gemm",
    "grouped_gemm_fastgelu",
    "grouped_gemm_fixed_nk",
    "grouped_gemm_tile_loop",
    "grouped_gemm_multiply_tile_loop",
)
def grouped(case: Case) -> Outputs:
    def one(group: int) -> Tensor:
        c = product(case, str(group))
        if case.has(f"d{group}"):
            return c * case.values(f"d{group}")
        return fastgelu(c) if case.op.endswith("fastgelu") else c

    return {f"c{group}": one(group) for group in range(len(case["m"]))}


@reference("contraction_bilinear", "contraction_scale")
def contraction(case: Case) -> Outputs:
    e = case["alpha"] * torch.einsum("abkl,klcd->abcd", case.values("a"), case.values("b"))
    return {"e": e + case["beta"] * case.values("d") if case.has("d") else e}
