"""Runs one case in this process, as a test or as a measuring program does."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from kernelgate import Fixture
from kernelgate.devices import Device
from kernelgate.naming import CaseName
from kernelgate.session import Session

HOST = Device(torch.device("cpu"))


def fixture(device: Device = HOST, seed: int = 1) -> Fixture:
    return Fixture(Session(device, seed, 60, 2), CaseName("op", "op", timed=True, hot=False))


def measure(test: Callable[[Fixture], None], hot: bool = False, device: Device = HOST) -> Any:
    """Returns the case's entry in the result file."""
    session = Session(device, 1, 60, 2)
    core = session.core
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.json")
        core.call("add_case", "op", "op")
        core.require("select", "", "", "")
        core.require("begin_results", str(path), True)
        core.call("begin_case", "op")
        test(Fixture(session, CaseName("op", "op", timed=True, hot=hot), measuring=True))
        core.call("end_case", 1, "")
        core.require("end_results")
        return json.loads(path.read_text())["cases"][0]


class SideStream(Device):
    """The host, with one other stream. Its work is done at once, unless it has been delayed."""

    has_streams = True

    def __init__(self) -> None:
        super().__init__(HOST.torch_device)
        self.current = 0
        self._waiting: list[Callable[[], object]] | None = None

    def queue(self, work: Callable[[], object]) -> None:
        if self._waiting is None:
            work()
        else:
            self._waiting.append(work)

    def stream(self) -> int:
        return self.current

    def delay_other_streams(self) -> None:
        self._waiting = []

    def synchronize(self) -> None:
        for work in self._waiting or []:
            work()
        self._waiting = None
