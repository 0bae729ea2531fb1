"""The pools, im2col and col2im beside PyTorch and a copy."""

from __future__ import annotations

import math
from functools import partial

import torch
from cases import Case
from torch.nn import functional

from comparisons import TORCH_TYPES, Call, Copy, PyTorch, Workload, large, random_tensor

NOT_IN_PYTORCH = ("i8", "f8")


def sliding(case: Case) -> list[list[int]]:
    """The window, the stride and the padding, for each spatial axis."""
    rank = len(case["shape"]) - 2
    return [case[name] * (rank // len(case[name])) for name in ("window", "stride", "pad")]


def channels_last(case: Case, name: str) -> torch.Tensor:
    return random_tensor(case, name).movedim(-1, 1)


def pool(case: Case) -> Call | None:
    if case["dtype"] in NOT_IN_PYTORCH:
        return None
    forward = case.op.endswith("fwd")
    x = channels_last(case, "x" if forward else "dx")
    is_mean = case["mode"] == "mean" if forward else case.op.startswith("avg")
    name = f"avg_pool{x.dim() - 2}d" if is_mean else f"max_pool{x.dim() - 2}d_with_indices"
    call = partial(getattr(torch.ops.aten, name), x, *sliding(case))
    if forward:
        return call
    backward = getattr(torch.ops.aten, f"{name}_backward")
    options = [False, True, None] if is_mean else [[1] * (x.dim() - 2), False, call()[1]]
    return partial(backward, channels_last(case, "dy"), x, *sliding(case), *options)


def unfold_or_fold(case: Case) -> Call | None:
    """On NCHW, the only layout that they have."""
    if case["dtype"] in NOT_IN_PYTORCH:
        return None
    window, stride, pad = sliding(case)
    images, channels, *extents = case["shape"]
    shape = [images * case["groups"], channels, *extents]
    x = torch.empty(shape, dtype=TORCH_TYPES[case["dtype"]], device="cuda").uniform_(-1, 1)
    unfold = partial(functional.unfold, x, window, 1, pad, stride)
    if case["direction"] == "im2col":
        return unfold
    return partial(functional.fold, unfold(), extents, window, 1, pad, stride)


def strided_copy(case: Case) -> Call | None:
    """im2col in our own layout, from images that are padded before the timer starts."""
    if case["direction"] != "im2col" or math.prod(case["window"]) == 1:
        return None
    window, stride, pad = sliding(case)
    x = functional.pad(random_tensor(case, "images"), [0, 0, 0, 0, pad[1], pad[1], pad[0], pad[0]])
    taps = x.unfold(1, window[0], stride[0]).unfold(2, window[1], stride[1]).movedim(4, -1)
    return partial(torch.empty_like(taps, memory_format=torch.contiguous_format).copy_, taps)


WORKLOADS = [
    Workload(
        "Pooling, 64 MB and up",
        [
            "max_pool2d_fwd/*",
            "max_pool2d_bwd/*",
            "avg_pool2d_bwd/*",
            "pool3d_fwd/*",
            "max_pool3d_bwd/*",
            "avg_pool3d_bwd/*",
        ],
        [PyTorch(pool, each=1.0), Copy(mean=0.8)],
        where=large,
    ),
    Workload(
        "im2col and col2im, 64 MB and up",
        ["conv_tensor_rearrange/*"],
        [
            PyTorch(unfold_or_fold, each=1.0),
            PyTorch(strided_copy, name="PyTorch's strided copy"),
            Copy(mean=0.8),
        ],
        where=large,
    ),
]
