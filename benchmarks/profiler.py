"""Runs kernelgate's profiler."""

from __future__ import annotations

import csv
import io
import json
import re
import subprocess
import tempfile
from pathlib import Path

import torch
from cases import Case

Row = dict[str, str]


class ProfilerError(Exception):
    pass


class Profiler:
    def __init__(self, path: Path) -> None:
        """`path` is a bundle, or the program itself."""
        self.program = (path / "bin" / "profiler" if path.is_dir() else path).absolute()

    def ops(self) -> list[str]:
        return [line.split()[0] for line in self._output("list").splitlines()[1:]]

    def default_variant(self, op: str) -> str:
        return str(re.findall(r"^Variants: (\w+)", self._output("describe", op), re.MULTILINE)[0])

    def full_tier(self, op: str) -> list[Case]:
        return self.cases(op, "--tier=full")

    def cases(self, op: str, *flags: str) -> list[Case]:
        return [Case(json.loads(line)) for line in self._output("dump", op, *flags).splitlines()]

    def small_cases(self, op: str) -> list[Case]:
        """The small ones among the Test cases, with their values."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "values"
            lines = self._output("dump", op, f"--values={path}").splitlines()
            data = bytearray(path.read_bytes() or bytes(8))  # PyTorch refuses an empty buffer
        dump = torch.frombuffer(data, dtype=torch.float64)
        return [Case(json.loads(line), dump) for line in lines]

    def run(self, op: str, *flags: str) -> list[Row]:
        """A row for each case, whatever its status."""
        text = self._output("run", op, "--format=csv", *flags, cases_may_fail=True)
        return list(csv.DictReader(io.StringIO(text)))

    def _output(self, *arguments: str, cases_may_fail: bool = False) -> str:
        try:
            run = subprocess.run(
                [self.program, *arguments], capture_output=True, text=True, check=False
            )
        except OSError as error:
            raise ProfilerError(f"cannot run {self.program}: {error.strerror}") from error
        if run.returncode == 0 or (cases_may_fail and run.returncode > 0 and run.stdout):
            return run.stdout
        command = " ".join(arguments[:2])
        raise ProfilerError(f"profiler {command} ended with {run.returncode}: {run.stderr.strip()}")
