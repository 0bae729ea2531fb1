"""The permutations beside PyTorch and a copy."""

from __future__ import annotations

from functools import partial

import torch
from cases import Case

from comparisons import Call, Copy, PyTorch, Workload, large, random_tensor


def permute(case: Case) -> Call:
    x, y = random_tensor(case, "x"), random_tensor(case, "y")
    if case.op == "transpose":
        return partial(y.copy_, x.permute(0, 2, 3, 4, 1))
    return partial(torch.mul, x, case["scale"], out=y)


def scale_and_transpose(case: Case) -> Call:
    """This is a matrix's permute_scale for torch.compile, which refuses a strided `out`."""
    x, scale = random_tensor(case, "x"), case["scale"]
    return lambda: (x * scale).t().contiguous()


WORKLOADS = [
    Workload(
        "Permutations, 64 MB and up",
        ["permute_scale/*", "transpose/*"],
        [PyTorch(permute, each=1.0), Copy(mean=0.8)],
        where=large,
    ),
]
