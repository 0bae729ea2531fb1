"""ResNet-50's convolutions at batch 256, beside cuDNN as PyTorch calls it."""

from __future__ import annotations

import torch
from cases import Case
from torch.nn import functional

from comparisons import Call, PyTorch, Workload, random_tensor


def channels_last(case: Case, *names: str) -> torch.Tensor:
    """Whichever of these tensors the case has, as [n, c, h, w] or [k, c, y, x]."""
    name = next(name for name in names if case.has(name))
    tensor = random_tensor(case, name)
    return (tensor[0, :, 0] if name.endswith("w") else tensor[:, 0, 0]).permute(0, 3, 1, 2)


def forward(case: Case) -> Call:
    x, w = channels_last(case, "x"), channels_last(case, "w")
    settings = (case["stride"][0], case["pad"][0])
    if not case.has("bias"):
        return lambda: functional.conv2d(x, w, None, *settings)
    bias = random_tensor(case, "bias")[0]
    if "relu" not in case.op:
        return lambda: functional.conv2d(x, w, bias, *settings)
    return lambda: functional.conv2d(x, w, bias, *settings).relu_()


def transposed(case: Case) -> Call:
    x, w = channels_last(case, "x"), channels_last(case, "w")
    bias = random_tensor(case, "bias")[0]
    return lambda: functional.conv_transpose2d(x, w, bias, case["stride"][0], case["pad"][0])


def backward(case: Case) -> Call:
    dy, x, w = (
        channels_last(case, "dy"),
        channels_last(case, "x", "dx"),
        channels_last(case, "w", "dw"),
    )
    wanted = [case.has("dx"), case.has("dw"), False]
    return lambda: torch.ops.aten.convolution_backward(
        dy, x, w, None, case["stride"] * 2, case["pad"] * 2, [1, 1], False, [0, 0], 1, wanted
    )


WORKLOADS = [
    Workload("conv_fwd, f16", ["conv_fwd/f16/nhwc/n256_*"], [PyTorch(forward, "cuDNN", mean=0.75)]),
    Workload("conv_fwd_bias_relu", ["conv_fwd_bias_relu/*/n256_*"], [PyTorch(forward, mean=1.0)]),
    Workload("conv_bwd_data, f16", ["conv_bwd_data/f16/*"], [PyTorch(backward, "cuDNN", mean=0.6)]),
    Workload(
        "grouped_conv_bwd_weight, f16",
        ["grouped_conv_bwd_weight/f16/*"],
        [PyTorch(backward, "cuDNN", mean=0.6)],
        where=lambda case: case["splits"] == 0,
    ),
]
