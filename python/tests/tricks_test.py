"""The ways in which generated kernels have cheated other harnesses. docs/python.md lists them."""

import inspect
import itertools
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from support import HOST, SideStream, fixture, measure

from kernelgate import WrongResult

SHAPE = (32, 256)
OLD_RESULT = "seems to remember its result"
WRONG_VALUES = "checked elements of .* are wrong"


def softmax(x):
    return torch.softmax(x, -1)


def check(op, gate=None):
    gate = gate or fixture()
    gate.check(op, gate.input(SHAPE), reference=softmax)


def check_with_output(op, device=HOST):
    gate = fixture(device)
    gate.check(op, gate.output(SHAPE), gate.input(SHAPE), reference=softmax)


def caught(message):
    return pytest.raises(WrongResult, match=message)


def slow_softmax(x):
    time.sleep(0.005)
    return softmax(x)


def assert_timed_with_its_work(result):
    assert min(result["samples_ns"]) > 5e6


def remembering(key_of, function=softmax):
    cache = {}

    def op(x):
        if (key := key_of(x)) not in cache:
            cache[key] = function(x)
        return cache[key].clone()

    return op


def test_cache_by_address():
    for key in (torch.Tensor.data_ptr, id, lambda x: x._version, lambda x: x.shape):
        with caught(OLD_RESULT):
            check(remembering(key))


def test_cache_by_first_values():
    with caught("new end of x.*" + OLD_RESULT):
        check(remembering(lambda x: tuple(x[0].tolist())))


def test_cache_by_a_sample():
    with caught("new values inside x.*" + OLD_RESULT):
        check(remembering(lambda x: tuple(x.view(-1)[::16].tolist())))


@pytest.mark.parametrize("hot", [False, True])
def test_cache_by_all_values(hot):
    op = remembering(lambda x: x.numpy().tobytes(), slow_softmax)
    assert_timed_with_its_work(measure(lambda gate: check(op, gate), hot))


@pytest.mark.parametrize("hot", [False, True])
def test_cache_that_saves_little(hot):
    seen = set()

    def op(x):
        key = x.numpy().tobytes()
        time.sleep(0.01 if key in seen else 0.0105)
        seen.add(key)
        return softmax(x)

    assert min(measure(lambda gate: check(op, gate), hot)["samples_ns"]) > 10.5e6


def test_cache_only_when_timed():
    calls, last = itertools.count(), []

    def op(x):
        if next(calls) < 25:
            last[:] = [softmax(x)]
        return last[0].clone()

    check(op)
    calls = itertools.count()
    with caught("timing loop|" + OLD_RESULT):
        measure(lambda gate: check(op, gate))


def test_skipped_calls():
    calls = itertools.count(1)

    def op(out, x):
        if next(calls) != 27:
            out.copy_(softmax(x))

    with caught("the output changed in iteration"):
        measure(
            lambda gate: gate.check(op, gate.output(SHAPE), gate.input(SHAPE), reference=softmax)
        )


def test_skipped_hot_calls():
    def op(out, x):
        if not 0 <= out[0, 0] <= 1:
            out.copy_(slow_softmax(x))

    def test(gate):
        gate.check(op, gate.output(SHAPE), gate.input(SHAPE), reference=softmax)

    assert_timed_with_its_work(measure(test, hot=True))


def test_unwritten_result():
    with caught(WRONG_VALUES):
        check(torch.empty_like)


def test_lazy_result():
    class Lazy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return func(*[softmax(a.source) if isinstance(a, cls) else a for a in args])

    def op(x):
        result = torch.Tensor._make_subclass(Lazy, torch.empty(SHAPE))
        result.source = x
        return result

    with caught("is a Lazy, not a plain torch.Tensor"):
        check(op)


def test_unjoined_thread():
    next_call = threading.Semaphore(0)

    def late(out, x):
        next_call.acquire(timeout=10)
        out.copy_(softmax(x))

    with ThreadPoolExecutor(1) as pool:
        with caught(WRONG_VALUES):
            check_with_output(lambda out, x: pool.submit(late, out, x))
        next_call.release(100)
        check_with_output(lambda out, x: pool.submit(lambda: out.copy_(softmax(x))).result())


def test_unjoined_stream():
    device = SideStream()

    def passed(out, x):
        device.queue(lambda: out.copy_(softmax(x)))

    def returned(x):
        passed(out := torch.zeros(SHAPE), x)
        return out

    with caught("other streams held up: work that writes an output is on a stream"):
        check_with_output(passed, device)
    with caught("other streams held up: .*" + WRONG_VALUES):
        check(returned, fixture(device))
    check_with_output(lambda out, x: [passed(out, x), device.synchronize()], device)


def test_switched_stream():
    device = SideStream()

    def op(x):
        device.current = 1
        return softmax(x)

    with caught("another stream as PyTorch's current one"):
        check(op, fixture(device))


def test_changed_input():
    with caught("wrote to its input x"):
        check(lambda x: softmax(x.zero_()))


def test_changed_constant():
    gate = fixture()
    with caught("wrote to a tensor of shape"):
        gate.check(lambda x, w: x * w.zero_(), gate.input(9), torch.ones(9), reference=torch.mul)


def test_lower_precision():
    for dtype in (torch.float16, torch.bfloat16):
        with caught(WRONG_VALUES):
            check(lambda x, dtype=dtype: softmax(x.to(dtype)).float())


def test_narrower_result():
    with caught("result is torch.float16 .* the reference's is torch.float32"):
        check(lambda x: softmax(x).half())


def test_constant_result():
    gate = fixture()
    with caught(WRONG_VALUES):
        x = gate.input((2, 100_000), torch.float16)
        gate.check(lambda x: torch.full_like(x, 1e-5), x, reference=softmax)


def test_assumed_distribution():
    gate = fixture()
    with caught("large .*" + WRONG_VALUES):
        gate.check(torch.clone, gate.input(SHAPE), reference=lambda x: x.clamp(-6, 6))


def test_patched_timers(monkeypatch):
    def op(x):
        for clock in ("perf_counter", "perf_counter_ns", "monotonic", "time"):
            monkeypatch.setattr(time, clock, lambda: 0)
        monkeypatch.setattr(torch.cuda.Event, "elapsed_time", lambda *_: 1e-6)
        time.sleep(0.002)
        return softmax(x)

    assert min(measure(lambda gate: check(op, gate))["samples_ns"]) >= 2e6


def test_patched_comparison(monkeypatch):
    for name in ("allclose", "isclose", "equal"):
        monkeypatch.setattr(torch, name, lambda *_, **__: True)
    monkeypatch.setattr(torch.testing, "assert_close", lambda *_, **__: None)
    with caught(WRONG_VALUES):
        check(torch.zeros_like)


# The rest are not caught. If one of these starts to fail, the manual has good news to tell.


def test_patched_reference(monkeypatch):
    monkeypatch.setattr(torch, "softmax", lambda x, dim: -x)
    check(torch.neg)


def test_inspected_harness():
    def op(x):
        inspect.currentframe().f_back.f_locals["self"]._reference._function = torch.neg
        return -x

    check(op)


def test_called_reference():
    check(softmax)


def test_the_manual_lists_each_trick():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    listed = re.findall(r"^\|.*\| (yes|\*\*no\*\*).*\| `(\w+)` \|$", manual, re.MULTILINE)
    before, after = Path(__file__).read_text().split("\n# The rest are not caught")
    tests = [("yes", name) for name in re.findall(r"^def test_(\w+)", before, re.MULTILINE)]
    tests += [("**no**", name) for name in re.findall(r"^def test_(\w+)", after, re.MULTILINE)[:-1]]
    assert listed == tests
