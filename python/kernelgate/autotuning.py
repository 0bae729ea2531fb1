"""Keeps what Triton's autotuner and torch.compile decide from looking like a change in the code.

Each process tunes each case afresh, or its choice would depend on the cases before it. Fixing the
choice of one process for all would turn one unlucky measurement into a steady difference between
the base and the head. So a configuration is given its best time in any process of its side:
interference only adds time, and an unlucky choice soon ends.
"""

from __future__ import annotations

import collections
import functools
import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from kernelgate.preloading import SHARED_FOLDER_VARIABLE

# These are the milliseconds for a configuration that an earlier process has measured. Triton's
# usual 125 would be most of a gate's time.
BRIEF_BENCHMARK = {"warmup": 2, "rep": 8}


@contextmanager
def _pooled_timings(autotuner: Any, case_id: str) -> Iterator[None]:
    folder = os.environ.get(SHARED_FOLDER_VARIABLE)
    path = Path(folder, "autotuning.json") if folder else None
    best = json.loads(path.read_text()) if path and path.exists() else {}
    # One call of an op may tune one kernel for several shapes.
    times_tuned: collections.Counter[str] = collections.Counter()
    tuned = []
    benchmark = autotuner._bench

    def pooled(self: Any, *arguments: object, config: object, **keywords: object) -> Any:
        tuned.append(self)
        name = f"{case_id} {self.base_fn.__module__}.{self.base_fn.__qualname__} {config}"
        times_tuned[name] += 1
        name += f" #{times_tuned[name]}"
        with ExitStack() as patches:
            usual = sys.modules["triton.testing"].do_bench
            if name in best and usual == getattr(self, "do_bench", None):
                brief = functools.partial(usual, **BRIEF_BENCHMARK)
                patches.enter_context(mock.patch.object(self, "do_bench", brief))
            timing = benchmark(self, *arguments, config=config, **keywords)
        # Triton's own benchmark gives quantiles with the median first, and a user's may give one.
        timing = list(map(float, timing)) if isinstance(timing, (list, tuple)) else [float(timing)]
        best[name] = min(timing, best.get(name, timing))
        return best[name]

    def without_disk_cache(self: Any, key: object, configs: object, tune: Any) -> bool:
        tune()
        return False

    try:
        with mock.patch.multiple(
            autotuner, create=True, _bench=pooled, check_disk_cache=without_disk_cache
        ):
            yield
    finally:
        for each in tuned:
            each.cache.clear()
    if path and tuned:
        path.write_text(json.dumps(best))


@contextmanager
def tuned_afresh(case_id: str) -> Iterator[None]:
    # Having met one shape, torch.compile would compile the next for any shape.
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
    if triton := sys.modules.get("triton.runtime.autotuner"):
        with _pooled_timings(triton.Autotuner, case_id):
            yield
    else:
        yield
