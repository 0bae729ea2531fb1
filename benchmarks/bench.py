"""Times our cases and their peers, and keeps every row that the profiler gave."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cases import Case
from profiler import Profiler, Row
from torch_timer import TorchTimer

Problem = Mapping[str, object]


@dataclass(frozen=True)
class Timing:
    microseconds: float | None
    # Why there is no time.
    reason: str = ""
    max_error: float | None = None
    host_microseconds: float | None = None


def timing_of(row: Row) -> Timing:
    if row["status"] != "ok":
        return Timing(None, f"{row['status']}: {row['message']}")
    if not row["time_us"]:
        return Timing(None, "the emulator gives no time")
    host = float(row["host_us"]) if row["host_us"] else None
    return Timing(float(row["time_us"]), "", float(row["max_abs_error"]), host)


def words_of(problem: Problem) -> str:
    def text(value: object) -> str:
        return "x".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)

    return " ".join(f"{name}={text(value)}" for name, value in problem.items() if value != [])


class Bench:
    def __init__(self, profiler: Profiler, timing: str) -> None:
        self.profiler = profiler
        self.timing = timing
        self.rows: list[Row] = []
        self._tiers: dict[str, list[Case]] = {}
        # By problem and variant.
        self._of_cases: dict[tuple[str, str], Timing] = {}
        # By op, variant and words.
        self._of_problems: dict[tuple[str, str, str], Timing] = {}

    @cached_property
    def torch_timer(self) -> TorchTimer:
        return TorchTimer(short=self.timing == "short")

    def full_tier(self, op: str) -> list[Case]:
        if op not in self._tiers:
            self._tiers[op] = self.profiler.full_tier(op)
        return self._tiers[op]

    def measure(self, cases: Sequence[Case], variants: Iterable[str]) -> None:
        """Times cases of the full tier, and these variants of each right after it."""
        groups: dict[tuple[str, str], list[Case]] = {}
        for case in cases:
            groups.setdefault((case.op, case.variant), []).append(case)
        for (op, own), group in groups.items():
            wanted = list(dict.fromkeys([own, *variants]))
            flags = [
                f"--case={glob.escape(case.id)}"
                for case in group
                if any((case.problem, variant) not in self._of_cases for variant in wanted)
            ]
            if flags:
                self._measure(op, wanted, "--tier=full", *flags)

    def measure_problems(
        self, op: str, problems: Sequence[Problem], variants: Iterable[str]
    ) -> list[Case]:
        """Times the default variant of each distinct problem, and these right after it."""
        flags = [f"--problem={words}" for words in dict.fromkeys(map(words_of, problems))]
        default = self.profiler.default_variant(op)
        self._measure(op, [default, *variants], *flags)
        return [case for case in self.profiler.cases(op, *flags) if case.variant == default]

    def measured(self, case: Case, variant: str | None = None) -> Timing:
        return self._of_cases[case.problem, variant or case.variant]

    def problems(self, op: str, variants: list[str], problems: list[Problem]) -> list[list[Timing]]:
        """For each problem, the timing of each variant."""
        words = [words_of(problem) for problem in problems]
        new = [w for w in dict.fromkeys(words) if (op, variants[-1], w) not in self._of_problems]
        if new:
            rows = self._run(
                op, f"--variant={','.join(variants)}", *(f"--problem={w}" for w in new)
            )
            keys = [(op, variant, each) for each in new for variant in variants]
            if len(rows) != len(keys):
                raise ValueError(f"each problem of {op} must be one case of its own: {new}")
            self._of_problems.update(zip(keys, map(timing_of, rows)))
        return [[self._of_problems[op, variant, each] for variant in variants] for each in words]

    def _measure(self, op: str, variants: Sequence[str], *flags: str) -> None:
        for row in self._run(op, f"--variant={','.join(variants)}", *flags):
            problem = row["case"].removesuffix(f"/{row['variant']}")
            self._of_cases[problem, row["variant"]] = timing_of(row)

    def _run(self, op: str, *flags: str) -> list[Row]:
        rows = self.profiler.run(op, f"--timing={self.timing}", *flags)
        self.rows += rows
        return rows
