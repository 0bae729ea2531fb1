"""Reduce beside PyTorch and a copy."""

from __future__ import annotations

import torch
from cases import Case

from comparisons import Call, Copy, PyTorch, Workload, large, random_tensor


def reduce(case: Case) -> Call | None:
    x, axes, op = random_tensor(case, "x"), case["axes"], case["op"]
    if op == "absmax" or max(axes) - min(axes) >= len(axes):
        return None  # not one call of PyTorch's, or not over one axis
    x, axis = x.flatten(min(axes), max(axes)), min(axes)
    function = getattr(torch, "a" + op if op in ("min", "max") and not case["index"] else op)
    return lambda: function(x, axis)


WORKLOADS = [
    Workload(
        "reduce, 64 MB and up",
        ["reduce/*"],
        [PyTorch(reduce, each=1.0), Copy(mean=0.8)],
        where=large,
    )
]
