"""Right Triton kernels, for precision_test.py. Each rounds in other places than PyTorch does."""

import torch
import triton
import triton.language as tl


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


def matmul(a, b, split=1):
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


def attention(q, k, v):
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
        result = (centred * tl.rsqrt(tl.sum(centred * centred) / size + 1e-5)).to(narrow.dtype) * factor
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


def on_rows(what):
    def op(x, weight):
        out, size = torch.empty_like(x), len(weight)
        _rows[(len(x),)](out, x, weight, size, WHAT=what, BLOCK=triton.next_power_of_2(size))
        return out

    return op
