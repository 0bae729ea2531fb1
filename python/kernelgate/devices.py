"""What differs between PyTorch's devices: streams, and how to watch the allocator."""

from __future__ import annotations

import itertools
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from kernelgate.errors import CouldNotJudge


class Device:
    """The host."""

    backend = "cpu"
    has_streams = False

    def __init__(self, device: torch.device) -> None:
        self.torch_device = device

    def empty(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device=self.torch_device)

    @contextmanager
    def made_current(self) -> Iterator[None]:
        yield

    def select(self) -> None:
        pass

    def stream(self) -> int:
        return 0

    def delay_other_streams(self) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def release_cached_memory(self) -> None:
        pass

    def trace(self, work: Callable[[], None]) -> list[Any]:
        """Returns the events of `work` in a trace of PyTorch's profiler, on a GPU."""
        return []

    def meter(self, work: Callable[[], None]) -> tuple[int, int]:
        """Returns the most bytes that `work` had allocated at once, and those that it kept."""
        # The allocator of CPU tensors keeps no totals, but it tells the profiler of each block.
        with torch.autograd.profiler.profile(profile_memory=True) as profile:
            work()
        assert profile.kineto_results is not None
        events = [each for each in profile.kineto_results.events() if each.name() == "[memory]"]
        events.sort(key=lambda each: each.start_ns())
        levels = list(itertools.accumulate((each.nbytes() for each in events), initial=0))
        return max(levels), levels[-1]


class Gpu(Device):
    """PyTorch calls AMD's devices "cuda" too."""

    has_streams = True
    # PyTorch hands out the streams of each priority in turn, from a pool of this size.
    _POOL_SIZE = 32
    # A device that has fewer takes the nearest.
    _PRIORITIES = (0, -1, -2, -3)
    # This lasts about 10 ms.
    _DELAY_CYCLES = 20_000_000

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.backend = "rocm" if torch.version.hip else "cuda"

    @contextmanager
    def made_current(self) -> Iterator[None]:
        # Triton and the C++ core launch on the thread's current device, which any test may have
        # changed. Nor may an op that switches streams leave the next test on another.
        stream = torch.cuda.current_stream(self.torch_device)
        with torch.cuda.device(self.torch_device), torch.cuda.stream(stream):
            yield

    def select(self) -> None:
        """Opens the device, and makes it the one for the test's own tensors."""
        torch.cuda.set_device(self.torch_device)

    def stream(self) -> int:
        return int(torch.cuda.current_stream(self.torch_device).cuda_stream)

    def delay_other_streams(self) -> None:
        current = self.stream()
        for priority, _ in itertools.product(self._PRIORITIES, range(self._POOL_SIZE)):
            other = torch.cuda.Stream(self.torch_device, priority=priority)
            if other.cuda_stream != current:
                with torch.cuda.stream(other):
                    torch.cuda._sleep(self._DELAY_CYCLES)

    def synchronize(self) -> None:
        torch.cuda.synchronize(self.torch_device)

    def release_cached_memory(self) -> None:
        torch.cuda.empty_cache()

    def trace(self, work: Callable[[], None]) -> list[Any]:
        with torch.autograd.profiler.profile(use_device="cuda", use_kineto=True) as profile:
            work()
        # Only the file has the launches' shapes.
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trace.json")
            profile.export_chrome_trace(str(path))
            return list(json.loads(path.read_text(errors="replace"))["traceEvents"])

    def meter(self, work: Callable[[], None]) -> tuple[int, int]:
        # Unlike the allocated bytes, these do not depend on which free blocks the allocator had.
        def requested(which: str) -> int:
            return int(torch.cuda.memory_stats(self.torch_device)[f"requested_bytes.all.{which}"])

        torch.cuda.reset_peak_memory_stats(self.torch_device)
        before = requested("current")
        work()
        return requested("peak") - before, requested("current") - before


def choose_device(name: str) -> Device:
    """With no name, a PyTorch that was built for GPUs must find one."""
    built_for_gpus = bool(torch.version.cuda or torch.version.hip)
    name = name or ("cuda" if built_for_gpus else "cpu")
    if name == "cpu":
        return Device(torch.device("cpu"))
    kind, _, number = name.partition(":")
    if kind != "cuda" or not (number or "0").isdecimal():
        raise CouldNotJudge(f"--kernelgate-device is '{name}': give cpu, cuda or cuda:N")
    ordinal = int(number or "0")
    if ordinal >= torch.cuda.device_count():
        raise CouldNotJudge(
            f"PyTorch {torch.__version__} finds no device cuda:{ordinal}; "
            "to test CPU tensors, give --kernelgate-device=cpu"
        )
    # A project's conftest.py may have given each worker a device of its own.
    if not number:
        ordinal = torch.cuda.current_device()
    return Gpu(torch.device("cuda", ordinal))
