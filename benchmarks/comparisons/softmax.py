"""Softmax beside PyTorch and a copy."""

from __future__ import annotations

import torch
from cases import Case

from comparisons import Call, Copy, PyTorch, Workload, large, random_tensor


def softmax(case: Case) -> Call | None:
    if case["dtype"] == "i8":
        return None
    first, last = min(case["axes"]), max(case["axes"])
    if last - first >= len(case["axes"]):
        return None  # PyTorch takes one axis, and only neighbours can be made into one
    x = random_tensor(case, "x").flatten(first, last)
    return lambda: torch.softmax(x, first)


WORKLOADS = [
    Workload(
        "softmax, 64 MB and up",
        ["softmax/*"],
        [PyTorch(softmax, each=1.0), Copy(mean=0.8)],
        where=large,
    )
]
