"""The cases of benchmarks/python_gate.py. $PLANT is "bug", "slowdown" or empty."""

import os

import pytest
import torch
import triton
import triton.language as tl

torch.ops.load_library(os.environ["EXTENSION"])
OFFSET = 1.001 if os.environ["PLANT"] == "bug" else 1.0
WORK = 1.05 if os.environ["PLANT"] == "slowdown" else 1.0
# Without a GPU, Triton's interpreter runs the kernel, and has no benchmark of its own.
ON_GPU = torch.cuda.is_available()
UNIT = 1 << 20 if ON_GPU else 1 << 6


@triton.autotune(
    [triton.Config({"BLOCK": size}) for size in (1024, 2048, 4096)],
    key=["n"],
    do_bench=None if ON_GPU else lambda call, quantiles: [1.0] * 3,
)
@triton.jit
def scale_kernel(y, x, n, offset, BLOCK: tl.constexpr):
    i = tl.program_id(0) % tl.cdiv(n, BLOCK) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, mask=i < n) + offset, mask=i < n)


def with_triton(y, x):
    n = x.numel()
    scale_kernel[lambda meta: (int(triton.cdiv(n, meta["BLOCK"]) * WORK),)](y, x, n, OFFSET)


def with_extension(y, x):
    torch.ops.python_gate.scale(y, x, OFFSET, WORK)


def check(kernelgate, op, n):
    kernelgate.check(op, kernelgate.output(n), kernelgate.input(n), reference=lambda x: 2 * x + 1)


@pytest.mark.parametrize("n", [UNIT, 16 * UNIT, 64 * UNIT])
def test_extension(kernelgate, n):
    check(kernelgate, with_extension, n)


@pytest.mark.parametrize("n", [16 * UNIT, 64 * UNIT])
def test_triton(kernelgate, n):
    check(kernelgate, with_triton, n)


@pytest.mark.parametrize("n", [count * UNIT for count in range(1, 11)])
@pytest.mark.parametrize("op", [with_triton, with_extension])
def test_twenty(kernelgate, op, n):
    check(kernelgate, op, n)
