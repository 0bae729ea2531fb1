"""The mixture of experts beside PyTorch's grouped GEMM, eager and compiled, and a loop."""

from __future__ import annotations

import torch
from cases import Case
from torch import Tensor
from torch.nn import functional

from comparisons import Call, Compiled, Fastest, PyTorch, Workload, random_tensor


def logits_of(case: Case) -> Tensor:
    """Those of ops/llm/fused_moe.cc, since the routing decides which weights are read."""
    prime, multiplier = 2**31 - 1, 1_583_458_089
    root = (torch.arange(case["tokens"] * case["experts"], device="cuda") + 1) * multiplier % prime
    uniform = ((root * root % prime).double() + 0.5) / prime
    noise = -(-uniform.log()).log().view(-1, case["experts"])
    return (noise - case["skew"] * torch.arange(case["experts"], device="cuda").log1p()).float()


class Layer:
    """Has the op's own ranges, because the values affect the power and so the clock."""

    def __init__(self, case: Case) -> None:
        self.top_k: int = case["top_k"]
        self.x, self.logits = random_tensor(case, "x"), logits_of(case)
        self.gate_up = random_tensor(case, "gate_up").mul_(4 / case["hidden"] ** 0.5).flatten(1, 2)
        self.down = random_tensor(case, "down").mul_(4 / case["intermediate"] ** 0.5)
        self.experts = torch.arange(case["experts"], dtype=torch.int16, device="cuda")

    def sort(self) -> tuple[Tensor, Tensor, Tensor]:
        """Gives the weights, the choices in the order of their experts, and each expert's end."""
        logits, choices = self.logits.topk(self.top_k, sorted=False)
        experts, order = choices.flatten().to(torch.int16).sort()
        ends = torch.searchsorted(experts, self.experts, right=True, out_int32=True)
        return logits.softmax(-1).to(self.x.dtype), order, ends

    def combine(self, results: Tensor, weights: Tensor, order: Tensor) -> Tensor:
        places = torch.arange(len(order), device="cuda")
        rows = torch.empty_like(order).scatter(0, order, places).view_as(weights)
        return (results[rows] * weights[..., None]).sum(1)


def gated(both: Tensor) -> Tensor:
    gate, up = both.chunk(2, -1)
    return functional.silu(gate) * up


def grouped(case: Case) -> Call:
    layer = Layer(case)

    def call() -> Tensor:
        weights, order, ends = layer.sort()
        both = torch._grouped_mm(layer.x[order // layer.top_k], layer.gate_up.mT, ends)
        return layer.combine(torch._grouped_mm(gated(both), layer.down.mT, ends), weights, order)

    return call


def loop(case: Case) -> Call:
    """It is told the experts' loads beforehand, which spares it waiting for the device."""
    layer = Layer(case)
    ends = layer.sort()[2].tolist()
    busy = [(i, slice(a, b)) for i, (a, b) in enumerate(zip([0, *ends], ends)) if a < b]

    def call() -> Tensor:
        weights, order, _ = layer.sort()
        x = layer.x[order // layer.top_k]
        both = x.new_empty(len(x), layer.gate_up.shape[1])
        for expert, rows in busy:
            torch.mm(x[rows], layer.gate_up[expert].T, out=both[rows])
        between = gated(both)
        for expert, rows in busy:
            torch.mm(between[rows], layer.down[expert].T, out=x[rows])
        return layer.combine(x, weights, order)

    return call


FASTEST = Fastest(
    "the fastest PyTorch",
    [PyTorch(grouped), Compiled(grouped), PyTorch(loop)],
    mean=1.5,
    each=1.5,
)

WORKLOADS = [Workload("fused_moe", ["fused_moe/*"], [FASTEST])]
