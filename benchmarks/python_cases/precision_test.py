"""Right kernels must pass in 16 bits, and fail once their results are 2% too large.

The factors of the bounds were not chosen on these. Half are PyTorch's own, against its formulas.
"""

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel

from kernelgate import WrongResult

pytestmark = pytest.mark.kernelgate(timed=False)


@triton.jit
def _matmul(c, a, b, n, k, SPLIT: tl.constexpr):
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    columns = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :]
    steps = tl.arange(0, 32)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(tl.program_id(2) * 32, k, 32 * SPLIT):
        left = tl.load(a + rows * k + start + steps[None, :])
        total = tl.dot(left, tl.load(b + (start + steps[:, None]) * n + columns), total)
    part = tl.program_id(2) * tl.num_programs(0) * 64 * n
    tl.store(c + part + rows * n + columns, total)


def triton_matmul(a, b, split=1):
    """Each part of a split sum is rounded before the parts are added."""
    c = a.new_empty(split, len(a), b.shape[1])
    _matmul[len(a) // 64, b.shape[1] // 64, split](c, a, b, b.shape[1], len(b), SPLIT=split)
    return c.sum(0)


@triton.jit
def _attention(out, q, k, v, length, scale):
    head = tl.program_id(1) * length * 64
    rows, columns = tl.program_id(0) * 64 + tl.arange(0, 64), tl.arange(0, 64)
    queries = tl.load(q + head + rows[:, None] * 64 + columns[None, :])
    queries = (queries * scale * 1.44269504).to(queries.dtype)
    peak = tl.full((64,), -float("inf"), tl.float32)
    total, weighted = tl.zeros((64,), tl.float32), tl.zeros((64, 64), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * 64, 64):
        tile = head + (start + columns[:, None]) * 64 + columns[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(k + tile)))
        scores = tl.where(rows[:, None] >= start + columns[None, :], scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        powers, decay = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        weighted = tl.dot(powers.to(queries.dtype), tl.load(v + tile), weighted * decay[:, None])
        total, peak = total * decay + tl.sum(powers, 1), new_peak
    tl.store(out + head + rows[:, None] * 64 + columns[None, :], weighted / total[:, None])


def triton_attention(q, k, v):
    out = torch.empty_like(q)
    _attention[q.shape[2] // 64, q.shape[0] * q.shape[1]](out, q, k, v, q.shape[2], 64**-0.5)
    return out


@triton.jit
def _rows(out, x, weight, size, WHAT: tl.constexpr, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    inside, place = column < size, tl.program_id(0) * size + column
    narrow, factor = tl.load(x + place, inside, 0), tl.load(weight + column, inside, 0)
    wide = narrow.to(tl.float32)
    if WHAT == "rms_norm":
        result = narrow * tl.rsqrt(tl.sum(wide * wide) / size + 1e-5).to(narrow.dtype) * factor
    elif WHAT == "layer_norm":
        centred = tl.where(inside, wide - tl.sum(wide) / size, 0)
        result = (centred * tl.rsqrt(tl.sum(centred * centred) / size + 1e-5)).to(
            narrow.dtype
        ) * factor
    elif WHAT == "softmax":
        wide = tl.where(inside, wide, -float("inf"))
        powers = tl.exp(wide - tl.max(wide)).to(narrow.dtype)
        result = powers * (1 / tl.sum(powers.to(tl.float32))).to(narrow.dtype)
    elif WHAT == "gelu":
        result = wide * tl.sigmoid(1.5957691 * (wide + 0.044715 * wide * wide * wide)) * factor
    elif WHAT == "silu":
        result = tl.sigmoid(wide).to(narrow.dtype) * narrow * factor
    else:
        result = tl.cumsum(wide * factor, 0)
    tl.store(out + place, result, inside)


def triton_on_rows(what):
    def op(x, weight):
        out, size = torch.empty_like(x), len(weight)
        _rows[(len(x),)](out, x, weight, size, WHAT=what, BLOCK=triton.next_power_of_2(size))
        return out

    return op


def plain_attention(q, k, v):
    scores = q.float() @ k.float().mT / q.shape[-1] ** 0.5
    scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)
    return (scores.softmax(-1) @ v.float()).to(q.dtype)


def fused_attention(backend):
    def op(q, k, v):
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(q, k, v, is_causal=True)

    return op


def rounded_once(function):
    return lambda *inputs: function(*(each.float() for each in inputs)).to(inputs[0].dtype)


def layer_norm(x, weight):
    return (x - x.mean(-1, True)) * (x.var(-1, False, True) + 1e-5).rsqrt() * weight


def rms_norm(x, weight):
    return x * (x.square().mean(-1, True) + 1e-5).rsqrt() * weight


def convolve(x, weight):
    return (weight.flatten(1) @ F.unfold(x, 3)).unflatten(-1, (30, 30))


def gradient(function):
    def op(x, weight, upstream):
        x = x.detach().requires_grad_()
        return torch.autograd.grad(function(x, weight), x, upstream)[0]

    return op


def fused_layer_norm(x, weight):
    return F.layer_norm(x, weight.shape, weight)


ROWS, HEADS = [(512, 1000), 1000], [(2, 4, 512, 64)] * 3
MATRICES = [(256, 2048), (2048, 192)]
ON_ROWS = {
    "rms_norm": rms_norm,
    "layer_norm": layer_norm,
    "softmax": lambda x, _: x.softmax(-1),
    "gelu": lambda x, weight: F.gelu(x, approximate="tanh") * weight,
    "silu": lambda x, weight: F.silu(x) * weight,
    "cumsum": lambda x, weight: (x * weight).cumsum(-1),
}
KERNELS = {
    "triton_matmul": (triton_matmul, torch.matmul, MATRICES),
    "triton_split_matmul": (lambda a, b: triton_matmul(a, b, 8), torch.matmul, MATRICES),
    "triton_attention": (triton_attention, plain_attention, HEADS),
    **{
        f"triton_{name}": (triton_on_rows(name), rounded_once(function), ROWS)
        for name, function in ON_ROWS.items()
    },
    "flash_attention": (fused_attention(SDPBackend.FLASH_ATTENTION), plain_attention, HEADS),
    "efficient_attention": (
        fused_attention(SDPBackend.EFFICIENT_ATTENTION),
        plain_attention,
        HEADS,
    ),
    "matmul": (torch.matmul, rounded_once(torch.matmul), [(3, 16384), (16384, 100)]),
    "convolution": (F.conv2d, rounded_once(convolve), [(4, 32, 32, 32), (16, 32, 3, 3)]),
    "fused_layer_norm": (fused_layer_norm, layer_norm, ROWS),
    "layer_norm_in_steps": (layer_norm, fused_layer_norm, ROWS),
    "rms_norm_in_steps": (rms_norm, rounded_once(rms_norm), [(3, 100), 100]),
    "layer_norm_gradient": (gradient(layer_norm), gradient(fused_layer_norm), [*ROWS, ROWS[0]]),
    "loss_in_steps": (lambda x, y: (x - y).square().mean(), rounded_once(F.mse_loss), [999, 999]),
}


@pytest.mark.parametrize("scale", [1, 1.02])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("name", KERNELS)
def test_precision(kernelgate, name, dtype, scale):
    op, reference, shapes = KERNELS[name]
    inputs = [kernelgate.input(each, dtype, range=(-2, 2)) for each in shapes]
    if scale == 1:
        return kernelgate.check(op, *inputs, reference=reference)
    with pytest.raises(WrongResult):
        kernelgate.check(lambda *each: op(*each) * scale, *inputs, reference=reference)
