"""The ops of language models beside PyTorch's attention, torch.compile and a copy."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import torch
from cases import Case
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from comparisons import (
    Call,
    Compiled,
    Copy,
    Fastest,
    MakeCall,
    PyTorch,
    Workload,
    large,
    random_tensor,
)


def optional_tensor(case: Case, name: str) -> torch.Tensor | None:
    return random_tensor(case, name) if case.has(name) else None


def output(y: torch.Tensor, dtype: torch.dtype, scale: torch.Tensor | None) -> torch.Tensor:
    if scale is None:
        return y.to(dtype)
    return (y * scale.reciprocal()).clamp(-448, 448).to(torch.float8_e4m3fn)


def rmsnorm(case: Case) -> Call:
    x, gamma = random_tensor(case, "x"), random_tensor(case, "gamma")
    residual, scale = optional_tensor(case, "residual"), optional_tensor(case, "scale")

    def call() -> object:
        total = x if residual is None else x + residual
        y = functional.rms_norm(total.float(), gamma.shape, gamma.float(), 1e-5)
        return output(y, x.dtype, scale), total

    return call


def rope(case: Case) -> Call:
    x, cosines, sines = (random_tensor(case, name) for name in ("x", "cosines", "sines"))
    positions = torch.randint(case["context"], x.shape[:1], dtype=torch.int32, device="cuda")
    shape, axis = ((2, -1), -2) if case["layout"] == "halves" else ((-1, 2), -1)

    def call() -> object:
        a, b = x.float().unflatten(-1, shape).unbind(axis)
        cos, sin = cosines[positions, None], sines[positions, None]
        return torch.stack([a * cos - b * sin, b * cos + a * sin], axis).to(x.dtype)

    return call


def silu_mul(case: Case) -> Call:
    x, scale = random_tensor(case, "x"), optional_tensor(case, "scale")

    def call() -> object:
        gate, up = x.float().chunk(2, -1)
        return output(functional.silu(gate) * up, x.dtype, scale)

    return call


def attention_inputs(case: Case) -> list[torch.Tensor]:
    """With the op's own ranges, because the values affect the power and so the clock."""
    return [4 * random_tensor(case, "q"), random_tensor(case, "k"), random_tensor(case, "v")]


def attention_call(
    case: Case, inputs: Sequence[torch.Tensor], forward: Callable[[], list[torch.Tensor]]
) -> Call:
    """The forward pass, or for attention_bwd the gradients of one that has already run."""
    if case.op == "attention_fwd":
        return forward
    for each in inputs:
        each.requires_grad_()
    outputs = forward()
    dy = [torch.empty_like(each).uniform_(-1, 1) for each in outputs]
    return lambda: torch.autograd.grad(outputs, inputs, dy, retain_graph=True)


def lengths_of(case: Case) -> list[int]:
    return list(itertools.islice(itertools.cycle(case["tokens"]), case["batch"]))


def cudnn_attention(case: Case) -> Call:
    """Ragged sequences take a call each, and a window is given as a mask."""
    inputs = [each.transpose(1, 2) for each in attention_inputs(case)]
    ragged = case.has("query_offsets")
    parts = list(zip(*(each.split(lengths_of(case), 2) for each in inputs))) if ragged else [inputs]

    def window(q: torch.Tensor) -> torch.Tensor:
        hidden = q.new_full((q.shape[2], q.shape[2]), -torch.inf)
        return hidden.triu(1) + hidden.tril(-case["window"])

    masks = [window(part[0]) if case["window"] else None for part in parts]
    causal = case["mask"] == "causal" and not case["window"]

    def forward() -> list[torch.Tensor]:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return [
                functional.scaled_dot_product_attention(
                    q, k, v, mask, is_causal=causal, enable_gqa=True
                )
                for (q, k, v), mask in zip(parts, masks)
            ]

    return attention_call(case, [each for part in parts for each in part], forward)


def flash_attention(case: Case) -> Call:
    """The function behind SDPA's FlashAttention back end, which takes offsets and a window too."""
    q, k, v = attention_inputs(case)
    lengths, offsets = lengths_of(case), None
    if case.has("query_offsets"):
        q, k, v = q[0], k[0], v[0]
        offsets = torch.tensor([0, *itertools.accumulate(lengths)], dtype=torch.int32).cuda()
    window = (
        {"window_size_left": case["window"] - 1, "window_size_right": 0} if case["window"] else {}
    )
    longest, causal = max(lengths), case["mask"] == "causal"

    def forward() -> list[torch.Tensor]:
        y, *_ = torch.ops.aten._flash_attention_forward(
            q, k, v, offsets, offsets, longest, longest, 0.0, causal, False, **window
        )
        return [y]

    return attention_call(case, [q, k, v], forward)


def compiled(make: MakeCall) -> Compiled:
    return Compiled(make, mean=1.0, each=1.0)


def sdpa(target: float) -> Fastest:
    peers = [PyTorch(cudnn_attention), PyTorch(flash_attention)]
    return Fastest("the faster of cuDNN and FlashAttention", peers, mean=target, each=target)


SDPA, SDPA_GRADIENT = sdpa(0.95), sdpa(0.8)
STEP_COPY = Copy(mean=0.9, each=0.9, where=large)
CACHE_COPY = Copy(mean=0.85, each=0.85, where=large)

WORKLOADS = [
    Workload("attention_fwd", ["attention_fwd/*"], [SDPA]),
    Workload("attention_bwd", ["attention_bwd/*"], [SDPA_GRADIENT]),
    Workload("paged_attention", ["paged_attention/*"], [CACHE_COPY]),
    Workload("rmsnorm", ["rmsnorm/*"], [compiled(rmsnorm), STEP_COPY]),
    Workload("rope", ["rope/*"], [compiled(rope), STEP_COPY]),
    Workload("silu_mul", ["silu_mul/*"], [compiled(silu_mul), STEP_COPY]),
]
