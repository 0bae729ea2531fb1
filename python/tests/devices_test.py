"""The GPU's side of the package, on a host with no GPU."""

import contextlib
import itertools
import types

import pytest
import torch
from support import fixture, measure

from kernelgate import CouldNotJudge
from kernelgate.devices import Device, Gpu, choose_device
from kernelgate.session import Session


@pytest.mark.skipif(torch.cuda.is_available(), reason="this host has a GPU")
def test_an_absent_gpu_is_an_error(monkeypatch):
    with pytest.raises(CouldNotJudge, match="finds no device cuda:1"):
        choose_device("cuda:1")
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(CouldNotJudge, match="finds no device cuda:0.*--kernelgate-device=cpu"):
        choose_device("")
    assert choose_device("cpu").backend == "cpu"
    # The binding loads with no toolkit and no driver.
    with pytest.raises(CouldNotJudge, match="no usable NVIDIA GPU. It needs a driver for CUDA 13"):
        Session(Gpu(torch.device("cuda", 0)), 1, 60, 2)


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:-1", "cpu:0"])
def test_a_bad_name_is_an_error(name):
    with pytest.raises(CouldNotJudge, match="give cpu, cuda or cuda:N"):
        choose_device(name)


def test_the_default_is_the_current_gpu(monkeypatch):
    chosen = []
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    assert [choose_device(name).torch_device.index for name in ("cuda", "cuda:0")] == [2, 0]
    # A plan must not open the device, which another process may be timing.
    assert not chosen
    choose_device("cuda:1").select()
    assert chosen == [torch.device("cuda", 1)]


def test_a_check_runs_on_its_own_gpu_and_restores_the_stream(monkeypatch):
    current = {"device": torch.device("cuda", 1), "stream": "the test's"}
    before, seen = dict(current), set()

    @contextlib.contextmanager
    def use(kind, value):
        previous, current[kind] = current[kind], value
        yield
        current[kind] = previous

    def op(x):
        seen.add(current["device"].index)
        current["stream"] = "the op's"
        return -x

    host = Device(torch.device("cpu"))
    host.made_current = Gpu(torch.device("cuda", 0)).made_current
    gate = fixture(host)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda _: current["stream"])
    monkeypatch.setattr(torch.cuda, "device", lambda value: use("device", value))
    monkeypatch.setattr(torch.cuda, "stream", lambda value: use("stream", value))
    gate.check(op, gate.input(9), reference=torch.neg)
    assert (seen, current) == ({0}, before)


def test_every_pooled_stream_but_the_current_one_is_delayed(monkeypatch):
    pools = {-n: itertools.cycle(range(100 + 32 * n, 132 + 32 * n)) for n in range(4)}
    current, delayed = [107], []

    @contextlib.contextmanager
    def use(stream):
        current.append(stream.cuda_stream)
        yield
        current.pop()

    def handle(number):
        return types.SimpleNamespace(cuda_stream=number)

    monkeypatch.setattr(torch.cuda, "Stream", lambda _, priority: handle(next(pools[priority])))
    monkeypatch.setattr(torch.cuda, "current_stream", lambda _: handle(current[-1]))
    monkeypatch.setattr(torch.cuda, "stream", use)
    monkeypatch.setattr(torch.cuda, "_sleep", lambda _: delayed.append(current[-1]))
    Gpu(torch.device("cuda", 0)).delay_other_streams()
    assert set(delayed) == set(range(100, 228)) - {107}
    # The op gets the stream that it would have got.
    assert next(pools[0]) == 100


def test_one_process_of_a_long_gate_names_the_kernels(monkeypatch, tmp_path):
    def kernel(time, blocks):
        name = "void ns::(anonymous namespace)::Add<4>(float*)"
        facts = {"grid": [blocks, 2, 1], "block": [128, 1, 1], "registers per thread": 40}
        return {"cat": "kernel", "name": name, "ts": time, "args": {**facts, "shared memory": 64}}

    events = [kernel(2, 10), {"cat": "gpu_memset", "name": "Memset (Device)", "ts": 1}]
    events += [kernel(3, 30), {"cat": "cpu_op", "name": "aten::neg", "ts": 0}, {"ph": "M"}]
    device = Device(torch.device("cpu"))
    device.trace = lambda work: work() or events
    monkeypatch.setenv("KERNELGATE_SHARED_FOLDER", str(tmp_path))

    def test(gate):
        gate.check(torch.neg, gate.input(9), reference=torch.neg)

    *early, late = (measure(test, device=device).get("launches") for _ in range(5))
    assert not any(early)
    add = {"name": "ns::Add<4>", "launches": 2, "blocks": "80", "grid": "30x2", "block": "128"}
    assert late["kernels"] == [
        {"name": "memset", "launches": 1},
        {**add, "shared_bytes": 64, "registers": 40},
    ]
