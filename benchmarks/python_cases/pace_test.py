"""Ops that strain the timer: slow Python, a wait for the device, and results that are reused."""

import time

import pytest
import torch
import triton
import triton.language as tl

HOT = pytest.mark.kernelgate(hot=True)
COLD_AND_HOT = pytest.mark.parametrize("cache", ["cold", pytest.param("", marks=HOT)])
SIZE = 4096


@pytest.mark.parametrize("microseconds", [0, 300, 3000])
@COLD_AND_HOT
def test_slow_python(kernelgate, cache, microseconds):
    def op(x):
        end = time.perf_counter() + microseconds * 1e-6
        while time.perf_counter() < end:
            pass
        return -x

    kernelgate.check(op, kernelgate.input(1 << 20), reference=torch.neg)


@COLD_AND_HOT
def test_many_launches(kernelgate, cache):
    def op(x):
        for _ in range(41):
            x = -x
        return x

    kernelgate.check(op, kernelgate.input(1 << 10), reference=torch.neg)


@COLD_AND_HOT
def test_waits(kernelgate, cache):
    x = kernelgate.input(1 << 24)
    kernelgate.check(lambda x: x / x.abs().max().item(), x, reference=lambda x: x / x.abs().max())


@COLD_AND_HOT
def test_top_k(kernelgate, cache):
    def op(x):
        values, indices = x.flip(-1).topk(8)
        return values, x.shape[-1] - 1 - indices

    kernelgate.check(
        op, kernelgate.input((1024, 1000), torch.bfloat16), reference=lambda x: x.topk(8)
    )


def check_product(kernelgate, op):
    a, b = (kernelgate.input((SIZE, SIZE), torch.float16, range=(-1, 1)) for _ in "ab")
    kernelgate.check(op, a, b, reference=torch.matmul)


@COLD_AND_HOT
def test_product(kernelgate, cache):
    check_product(kernelgate, torch.matmul)


@COLD_AND_HOT
def test_reuses_by_values(kernelgate, cache):
    known = {}

    def op(a, b):
        key = tuple(torch.stack([each.view(torch.int64).sum() for each in (a, b)]).tolist())
        if key not in known:
            if len(known) == 4:
                del known[next(iter(known))]
            known[key] = a @ b
        return known[key].clone()

    check_product(kernelgate, op)


@triton.jit
def sine_kernel(y, x, SKIPS: tl.constexpr):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    first = tl.load(y + tl.program_id(0) * 1024)
    if (first >= -1) & (first <= 1) & SKIPS:
        return
    value = tl.load(x + i)
    for _ in range(20):
        value = tl.sin(value)
    tl.store(y + i, value)


def check_sines(kernelgate, skips):
    def reference(x):
        for _ in range(20):
            x = x.sin()
        return x

    y, x = kernelgate.output(1 << 22), kernelgate.input(1 << 22, range=(-1, 1))
    kernelgate.check(lambda y, x: sine_kernel[(1 << 12,)](y, x, skips), y, x, reference=reference)


@COLD_AND_HOT
def test_sines(kernelgate, cache):
    check_sines(kernelgate, False)


@HOT
def test_reuses_its_output(kernelgate):
    check_sines(kernelgate, True)
