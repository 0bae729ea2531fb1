"""Layer, group and batch normalisation beside PyTorch and a copy.

PyTorch gets the same memory, so its images are channels-last too.
"""

import math

import torch
from cases import Case
from torch.nn import functional

from comparisons import Call, Copy, PyTorch, Variant, Workload, large, random_tensor

aten = torch.ops.aten


def layernorm_fwd(case: Case) -> Call:
    x, gamma, beta = (random_tensor(case, name) for name in ("x", "gamma", "beta"))
    return lambda: functional.layer_norm(x, [case["n"]], gamma, beta, 1e-4)


def gradients_of(case: Case) -> list[bool]:
    return [case.has(name) for name in ("dx", "dgamma", "dbeta")]


def layernorm_bwd(case: Case) -> Call:
    dy, x, mean, r = (random_tensor(case, n) for n in ("dy", "x", "mean", "inverse_deviation"))
    gamma, wanted = x[0].clone(), gradients_of(case)
    return lambda: aten.native_layer_norm_backward(
        dy, x, [case["n"]], mean, r, gamma, gamma, wanted
    )


def images(case: Case, name: str) -> torch.Tensor:
    return random_tensor(case, name).flatten(3).permute(0, 3, 1, 2)


def groupnorm(case: Case) -> Call:
    x, gamma = images(case, "x"), random_tensor(case, "gamma").flatten()
    return lambda: functional.group_norm(x, case["shape"][3], gamma, gamma, 1e-6)


def groupnorm_bwd(case: Case) -> Call:
    # The backward kernels take only NCHW, and the time to convert is not counted.
    dy, x = (images(case, name).contiguous() for name in ("dy", "x"))
    mean, r = (random_tensor(case, n).to(x.dtype) for n in ("mean", "inverse_deviation"))
    n, h, w, g, c = case["shape"]
    gamma, wanted = x[0, :, 0, 0].contiguous(), gradients_of(case)
    return lambda: aten.native_group_norm_backward(
        dy, x, mean, r, gamma, n, g * c, h * w, g, wanted
    )


def batch(case: Case, name: str) -> torch.Tensor:
    """As [before, channels, after], or without the last where it is 1."""
    shape = case["shape"]
    kept = [axis for axis in range(len(shape)) if axis not in case["axes"]]
    before, channels = math.prod(shape[: kept[0]]), math.prod(shape[axis] for axis in kept)
    return random_tensor(case, name).view(before, channels, -1).squeeze(2)


def bnorm_forward(case: Case) -> Call:
    x, gamma = batch(case, "x"), random_tensor(case, "gamma").flatten().abs()
    training = case.op == "bnorm_fwd"
    stored = not training or case.has("running_mean")
    mean, variance = (gamma.clone(), gamma.clone()) if stored else (None, None)
    return lambda: functional.batch_norm(x, mean, variance, gamma, gamma, training)


def bnorm_bwd(case: Case) -> Call:
    dy, x = batch(case, "dy"), batch(case, "x")
    gamma, mean, r = (
        random_tensor(case, name).flatten() for name in ("gamma", "mean", "inverse_deviation")
    )
    return lambda: aten.native_batch_norm_backward(
        dy, x, gamma, None, None, mean, r, True, 1e-5, [True] * 3
    )


CALLS = {
    "layernorm_fwd": layernorm_fwd,
    "layernorm_bwd_data": layernorm_bwd,
    "layernorm_bwd_gamma_beta": layernorm_bwd,
    "groupnorm": groupnorm,
    "groupnorm_bwd_data": groupnorm_bwd,
    "groupnorm_bwd_gamma_beta": groupnorm_bwd,
    "bnorm_fwd": bnorm_forward,
    "bnorm_bwd": bnorm_bwd,
    "bnorm_infer": bnorm_forward,
}


def is_wide(case: Case) -> bool:
    return case.op == "layernorm_fwd" and case["n"] >= 8192


WORKLOADS = [
    Workload(
        "Normalisation, 64 MB and up",
        [f"{op}/*" for op in CALLS],
        [PyTorch(CALLS, each=1.0), Copy(mean=0.8)],
        where=lambda case: large(case) and not is_wide(case),
    ),
    Workload(
        "Wide layernorm_fwd",
        ["layernorm_fwd/*/m1024_*"],
        [Variant("fast"), PyTorch(layernorm_fwd, each=1.0), Copy(each=0.8)],
        where=lambda case: is_wide(case) and case.variant == "exact",
        errors=True,
    ),
]
