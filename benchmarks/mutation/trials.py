"""Finds which tests each mutant can change, and runs those until one fails."""

from __future__ import annotations

import json
import math
import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mutation.edits import Mutant, digest

TRACING = -1
MAX_BATCH = 400


@dataclass(frozen=True)
class Test:
    """One case on one emulated device, by its name in GoogleTest."""

    name: str
    seconds: float

    @property
    def case(self) -> str:
        return self.name.partition(".")[2]

    @property
    def op(self) -> str:
        return self.case.partition("/")[0]


@dataclass
class Reach:
    # Whether any test evaluates the mutant's expression.
    evaluated: bool = False
    # The tests in which its value may differ from the original's. It cannot change the others.
    tests: list[Test] = field(default_factory=list)


@dataclass
class Outcome:
    # What the test that killed the mutant said; empty while it survives.
    failure: str = ""
    passed: list[str] = field(default_factory=list)


def write_whole(path: Path, text: str) -> None:
    """An interrupted run leaves no part of a file."""
    path.parent.mkdir(exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(text)
    partial.replace(path)


class Trials:
    """It keeps each op's trace and each mutant's outcome in a file, so that a run can resume."""

    def __init__(self, folder: Path, profiler: Path) -> None:
        self.folder, self.profiler = folder, profiler

    def trace(self, op: str, numbers: set[int]) -> None:
        """Runs the op's cases with no mutant active, unless its trace covers these mutants."""
        path = self._trace_path(op)
        if path.exists() and numbers <= set(json.loads(path.read_text())["mutants"]):
            return
        # Naming the cases leaves out the audit, which would run some of them under its own name.
        run = self._test(TRACING, [f"--op={op}", "--case=*", "--gtest_fail_fast"])
        if run.returncode != 0:
            failures = [line for line in run.stdout.splitlines() if not line.startswith("trace ")]
            sys.exit("\n".join([*filter(None, failures), f"{op} fails with no mutant active"]))
        tests = [line.split()[1:] for line in run.stdout.splitlines() if line.startswith("trace ")]
        write_whole(path, json.dumps({"mutants": sorted(numbers), "tests": tests}))

    def forget(self, ops: set[str], mutants: Iterable[Mutant]) -> None:
        """Has these ops traced again, and their tests run again on the survivors."""
        for mutant in mutants:
            outcome = self.outcome(mutant)
            outcome.passed = [name for name in outcome.passed if Test(name, 0).op not in ops]
            self._save(mutant, outcome)
        for op in ops:
            self._trace_path(op).unlink(missing_ok=True)

    def reaches(self, ops: Iterable[str]) -> dict[int, Reach]:
        reaches: dict[int, Reach] = {}
        for op in ops:
            for name, seconds, *numbers in json.loads(self._trace_path(op).read_text())["tests"]:
                test = Test(name, float(seconds))
                for number in map(int, numbers):
                    reach = reaches.setdefault(abs(number), Reach(evaluated=True))
                    if number > 0:
                        reach.tests.append(test)
        return reaches

    def outcome(self, mutant: Mutant) -> Outcome:
        path = self._outcome_path(mutant)
        return Outcome(**json.loads(path.read_text())) if path.exists() else Outcome()

    def run(self, mutant: Mutant, tests: list[Test], budget: float) -> Outcome:
        """Goes on until the tests that the mutant has passed take `budget` seconds in all."""
        outcome = self.outcome(mutant)
        passed = set(outcome.passed)
        spent = sum(test.seconds for test in tests if test.name in passed)

        # Cheap tests tend to go first, but a thousand that are alike must not use up the budget.
        def rank(test: Test) -> float:
            return -test.seconds * math.log((digest(test.name) % 10**6 + 1) / (10**6 + 1))

        waiting = sorted((test for test in tests if test.name not in passed), key=rank)
        size = 4
        while waiting and spent < budget and not outcome.failure:
            batch: list[Test] = []
            while waiting and spent < budget and len(batch) < size:
                batch.append(waiting.pop(0))
                spent += batch[-1].seconds
            outcome.failure = self._failure(mutant, batch)
            outcome.passed = [] if outcome.failure else outcome.passed + [t.name for t in batch]
            self._save(mutant, outcome)
            size = min(4 * size, MAX_BATCH)
        return outcome

    def _failure(self, mutant: Mutant, tests: list[Test]) -> str:
        flags = [f"--op={op}" for op in sorted({test.op for test in tests})]
        flags += [f"--case={case}" for case in sorted({test.case for test in tests})]
        # In a filter, a minus sign starts the list of tests to leave out.
        flags.append("--gtest_filter=" + ":".join(test.name.replace("-", "?") for test in tests))
        timeout = math.ceil(2 + 10 * max(test.seconds for test in tests))
        flags += ["--gtest_fail_fast", f"--timeout={timeout}s"]
        run = self._test(mutant.number, flags)
        if run.returncode == 0:
            return ""
        if run.returncode == -signal.SIGINT:
            raise KeyboardInterrupt
        # Only 1 says that a case was wrong. A hang or a crash counts if the mutant is its cause.
        if run.returncode != 1 and (control := self._test(0, flags)).returncode != 0:
            sys.exit(f"{control.stdout}these tests fail with no mutant active")
        lines = [line.strip() for line in run.stdout.splitlines()]
        start = lines.index("Failed") + 1 if "Failed" in lines else len(lines) - 1
        return ": ".join(lines[start : start + 2]) or f"the profiler ended with {run.returncode}"

    def _test(self, number: int, flags: list[str]) -> subprocess.CompletedProcess[str]:
        # No setting of the caller's may change what the default tests do.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("KERNELGATE_", "GTEST_"))
        }
        return subprocess.run(
            [self.profiler, "test", *flags],
            cwd=self.folder,
            env=environment | {"KERNELGATE_MUTANT": str(number), "KERNELGATE_THREADS": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def _save(self, mutant: Mutant, outcome: Outcome) -> None:
        write_whole(self._outcome_path(mutant), json.dumps(asdict(outcome)))

    def _trace_path(self, op: str) -> Path:
        return self.folder / "traces" / f"{op}.json"

    def _outcome_path(self, mutant: Mutant) -> Path:
        return self.folder / "outcomes" / f"{mutant.number}.json"
