"""Times PyTorch by the profiler's method: a held stream, a cold cache, events, and medians."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

import torch

Call = Callable[[], object]

BATCH_MICROSECONDS = 2000
IDLE_SECONDS = 1.0
WARM_UP_SECONDS = 0.2
# More than any GPU's clock, so that a hold is never too short.
CYCLES_PER_SECOND = 3e9


class TorchTimer:
    def __init__(self, short: bool) -> None:
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        self.settling, self.samples, self.max_iterations = (0, 3, 3) if short else (2, 10, 10)
        cache_bytes = torch.cuda.get_device_properties(0).L2_cache_size
        self.flush = torch.rand(3 * cache_bytes // 4, device="cuda")
        self.last_busy = -float("inf")
        self.seconds_to_queue_an_iteration = 0.0

    def microseconds(self, call: Call, cold: bool = True) -> float:
        call()  # chooses an algorithm and loads its code
        torch.cuda.synchronize()
        if time.monotonic() - self.last_busy > IDLE_SECONDS:
            end = time.monotonic() + WARM_UP_SECONDS
            while time.monotonic() < end:
                self._sample(lambda: None, self.max_iterations, cold=True, held=False)
        first = self._sample(call, 1, cold, held=False)
        iterations = max(1, min(self.max_iterations, int(BATCH_MICROSECONDS / max(first, 1))))
        samples = [
            self._sample(call, iterations, cold) for _ in range(self.settling + self.samples)
        ]
        self.last_busy = time.monotonic()
        return statistics.median(samples[self.settling :])

    def _sample(self, call: Call, iterations: int, cold: bool, held: bool = True) -> float:
        events = [
            [torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(iterations)
        ]
        if held:
            hold_seconds = 2e-4 + 1.5 * iterations * self.seconds_to_queue_an_iteration
            torch.cuda._sleep(int(hold_seconds * CYCLES_PER_SECOND))
        began = time.monotonic()
        for start, stop in events:
            if cold:
                self.flush.sum()
            else:
                call()
            start.record()
            call()
            stop.record()
        # An op that synchronises would otherwise lengthen its own hold without end.
        self.seconds_to_queue_an_iteration = min((time.monotonic() - began) / iterations, 2e-3)
        torch.cuda.synchronize()
        return float(statistics.median(start.elapsed_time(stop) * 1e3 for start, stop in events))
