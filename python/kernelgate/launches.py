"""Reads an op's launches from PyTorch's profiler, so that a report can name its kernels."""

from __future__ import annotations

from typing import Any

from kernelgate import binding

_OPERATIONS = {"gpu_memset": "memset", "gpu_memcpy": "memcpy"}


def launches_in(events: list[Any]) -> list[binding.Launch]:
    launches = []
    on_device = (each for each in events if each.get("cat") in ("kernel", *_OPERATIONS))
    for event in sorted(on_device, key=lambda each: each["ts"]):
        facts = event.get("args", {})
        name = event["name"].removeprefix("void ").replace("(anonymous namespace)::", "")
        launch = binding.Launch(
            name=_OPERATIONS.get(event["cat"], name).encode(),
            is_kernel=event["cat"] == "kernel",
            grid=tuple(facts.get("grid", ())),
            block=tuple(facts.get("block", ())),
            shared_bytes=facts.get("shared memory", 0),
            registers=facts.get("registers per thread", 0),
        )
        launches.append(launch)
    return launches
