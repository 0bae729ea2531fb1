"""Triton's real autotuner, over its interpreter, with times that the test makes up."""

import os

import pytest
from support import measure

os.environ["TRITON_INTERPRET"] = "1"
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


@triton.jit
def double_kernel(out, x, size, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + offsets, 2 * tl.load(x + offsets, mask=offsets < size), mask=offsets < size)


def test_an_unlucky_choice_does_not_last(monkeypatch, tmp_path):
    times = []
    kernel = triton.autotune(
        [triton.Config({"BLOCK": size}) for size in (64, 128)],
        key=[],
        do_bench=lambda call, quantiles: [times.pop(0)] * 3,
    )(double_kernel)

    def op(out, x):
        kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](out, x, len(x))

    def choice_after(*measured):
        times[:] = measured
        measure(
            lambda gate: gate.check(op, gate.output(99), gate.input(99), reference=lambda x: 2 * x)
        )
        assert not times
        return kernel.best_config.kwargs["BLOCK"]

    # Each measurement stands for a process of one side. The second configuration is the faster.
    monkeypatch.setenv("KERNELGATE_SHARED_FOLDER", str(tmp_path))
    assert [choice_after(2, 3), choice_after(2, 1), choice_after(2, 3)] == [64, 128, 128]
    # The other side has a folder of its own.
    (tmp_path / "head").mkdir()
    monkeypatch.setenv("KERNELGATE_SHARED_FOLDER", str(tmp_path / "head"))
    assert choice_after(2, 3) == 64


def test_a_later_process_tunes_briefly(monkeypatch, tmp_path):
    lengths = []

    def do_bench(call, quantiles, warmup=25, rep=100):
        lengths.append(warmup + rep)
        return [1] * 3

    monkeypatch.setattr(triton.testing, "do_bench", do_bench)
    monkeypatch.setenv("KERNELGATE_SHARED_FOLDER", str(tmp_path))
    configs = [triton.Config({"BLOCK": size}) for size in (64, 128)]
    kernel = triton.autotune(configs, key=[], do_bench=do_bench)(double_kernel)

    def op(out, x):
        kernel[(1,)](out, x, 9)

    for _ in range(2):
        measure(
            lambda gate: gate.check(op, gate.output(9), gate.input(9), reference=lambda x: 2 * x)
        )
    assert lengths == [125, 125, 10, 10]
