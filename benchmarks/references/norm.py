"""PyTorch's versions of layer, group and batch normalisation."""

from __future__ import annotations

import math

import torch
from cases import Case

from references import Outputs, f32, gradients, reference

BATCH_EPSILON = torch.finfo(torch.float32).eps
# The backward ops read statistics that were rounded to f32, and autograd computes its own.
SAVED_STATISTICS = 1e-5


def inputs(case: Case, *names: str) -> list[torch.Tensor]:
    return [case.values(name) for name in names]


def wanted(case: Case, **outputs: torch.Tensor) -> Outputs:
    """Those that the case has, in its shapes."""
    return {
        name: values.reshape(case.tensors[name].shape)
        for name, values in outputs.items()
        if case.has(name)
    }


def layer_norm(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor) -> list[torch.Tensor]:
    return list(torch.native_layer_norm(x, x.shape[1:], gamma, beta, f32(1e-4)))


def group_norm(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor) -> list[torch.Tensor]:
    n, h, w, g, c = x.shape
    images = x.flatten(3).permute(0, 3, 1, 2).contiguous()
    y, mean, inverse_deviation = torch.native_group_norm(
        images, gamma.flatten(), beta.flatten(), n, g * c, h * w, g, f32(1e-6)
    )
    return [y.permute(0, 2, 3, 1).reshape(x.shape), mean, inverse_deviation]


def batch_norm(
    case: Case,
    x: torch.Tensor,
    gamma: torch.Tensor,
    beta: torch.Tensor,
    running: tuple[torch.Tensor, ...] | tuple[None, None] = (None, None),
) -> list[torch.Tensor]:
    """With the reduced axes as the batch. Training updates `running` in place."""
    first = list(range(len(case["axes"])))
    moved = x.movedim(case["axes"], first)
    batch = moved.reshape(math.prod(moved.shape[: len(first)]), gamma.numel())
    if batch.numel() == 0:
        return [x * gamma.sum() + beta.sum(), gamma, gamma]  # PyTorch refuses an empty batch
    training, momentum = case.op != "bnorm_infer", case.params.get("momentum", 0.0)
    y, mean, inverse_deviation = torch.native_batch_norm(
        batch, gamma.flatten(), beta.flatten(), *running, training, momentum, BATCH_EPSILON
    )
    return [y.reshape(moved.shape).movedim(first, case["axes"]), mean, inverse_deviation]


@reference("layernorm_fwd", "groupnorm")
def forward(case: Case) -> Outputs:
    norm = group_norm if case.op == "groupnorm" else layer_norm
    y, mean, inverse_deviation = norm(*inputs(case, "x", "gamma", "beta"))
    return wanted(case, y=y, mean=mean, inverse_deviation=inverse_deviation)


@reference("bnorm_fwd")
def bnorm_fwd(case: Case) -> Outputs:
    x, gamma, beta = inputs(case, "x", "gamma", "beta")
    names = ["running_mean", "running_variance"]
    running = {n: (case.values(n) if case.has(n) else gamma.abs()).flatten() for n in names}
    y, mean, inverse_deviation = batch_norm(case, x, gamma, beta, tuple(running.values()))
    return wanted(case, y=y, mean=mean, inverse_deviation=inverse_deviation, **running)


@reference("bnorm_infer")
def bnorm_infer(case: Case) -> Outputs:
    x, gamma, beta, mean, variance = inputs(case, "x", "gamma", "beta", "mean", "variance")
    return {"y": batch_norm(case, x, gamma, beta, (mean.flatten(), variance.flatten()))[0]}


@reference(
    "layernorm_bwd_data",
    "layernorm_bwd_gamma_beta",
    "groupnorm_bwd_data",
    "groupnorm_bwd_gamma_beta",
    "bnorm_bwd",
    tolerance=SAVED_STATISTICS,
)
def backward(case: Case) -> Outputs:
    def y_of(*leaves: torch.Tensor) -> torch.Tensor:
        if case.op == "bnorm_bwd":
            return batch_norm(case, *leaves)[0]
        return (group_norm if case.op.startswith("group") else layer_norm)(*leaves)[0]

    x, dy = inputs(case, "x", "dy")
    if case.has("gamma"):
        gamma = case.values("gamma")
    else:
        gamma = torch.ones(case.tensors["dgamma"].shape, dtype=torch.float64)
    dx, dgamma, dbeta = gradients(y_of, [x, gamma, torch.zeros_like(gamma)], dy)
    return wanted(case, dx=dx, dgamma=dgamma, dbeta=dbeta)
