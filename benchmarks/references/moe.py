"""PyTorch's version of the mixture of experts."""

from __future__ import annotations

import torch
from cases import Case
from torch.nn import functional

from references import Outputs, reference, stored


@reference("fused_moe")
def fused_moe(case: Case) -> Outputs:
    """Every expert takes every token, and those that were not chosen have a weight of zero."""
    x, logits = case.values("x"), case.values("logits")
    gate, up = torch.einsum("th,esih->seti", x, case.values("gate_up"))
    gated = stored(functional.silu(gate) * up, case["dtype"])
    results = stored(gated @ case.values("down").mT, case["dtype"])
    top, chosen = logits.topk(case["top_k"])
    weights = torch.zeros_like(logits).scatter(1, chosen, top.softmax(1))
    return {"y": torch.einsum("te,eth->th", weights, results)}
