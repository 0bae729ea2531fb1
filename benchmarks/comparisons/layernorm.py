"""Layernorm beside PyTorch and a copy."""

import torch
from cases import Case

from comparisons import Call, Copy, PyTorch, Variant, Workload, random_tensor


def layernorm_fwd(case: Case) -> Call:
    x, gamma, beta = (random_tensor(case, name) for name in ("x", "gamma", "beta"))
    return lambda: torch.nn.functional.layer_norm(x, [case["n"]], gamma, beta, 1e-4)


WORKLOADS = [
    Workload(
        "Wide layernorm_fwd",
        ["layernorm_fwd/*f16/m1024_*"],
        [Variant("fast"), PyTorch(layernorm_fwd, each=1.0), Copy(each=0.8)],
        where=lambda case: case["n"] >= 8192 and case.variant == "exact",
        errors=True,
    )
]
