"""Counts the kills, and lists the survivors with their explanations."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from mutation.edits import KINDS, Mutant
from mutation.trials import Outcome, Reach

# A survivor with one of these labels is left out of the mutants that change behaviour.
EXCLUDING_LABELS = ("equivalent", "unreachable")
LABELS = (*EXCLUDING_LABELS, "missed")


@dataclass(frozen=True)
class Result:
    mutant: Mutant
    reach: Reach
    outcome: Outcome
    # A label, a colon and a reason; or empty.
    explanation: str

    @property
    def killed(self) -> bool:
        return bool(self.outcome.failure)

    @property
    def excluded(self) -> bool:
        return not self.killed and self.explanation.startswith(EXCLUDING_LABELS)

    @property
    def evidence(self) -> str:
        tests = self.reach.tests
        if not tests:
            return "its value never differs" if self.reach.evaluated else "no test reaches it"
        passed = len({test.name for test in tests} & set(self.outcome.passed))
        ops = sorted({test.op for test in tests})
        names = ", ".join(ops[:3]) + (f" and {len(ops) - 3} more" if len(ops) > 3 else "")
        return f"ran {passed} of the {len(tests)} tests that it can change, in {names}"


def read_explanations(path: Path) -> dict[str, str]:
    explanations: dict[str, str] = json.loads(path.read_text())["model-labelled"]
    for name, text in explanations.items():
        label, _, reason = text.partition(": ")
        if label not in LABELS or not reason.strip():
            sys.exit(f"{path}: '{name}' needs 'LABEL: REASON', with one of {', '.join(LABELS)}")
    return explanations


def share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"


def row(name: str, results: list[Result]) -> str:
    count, killed = len(results), sum(result.killed for result in results)
    excluded = sum(result.excluded for result in results)
    counts = f"{count} | {killed} | {excluded} | {count - killed - excluded}"
    return f"| {name} | {counts} | {share(killed, count)} | {share(killed, count - excluded)} |"


def table(title: str, groups: dict[str, list[Result]]) -> list[str]:
    header = f"| {title} | mutants | killed | excluded | survived | raw share | share |"
    rows = [row(name, results) for name, results in groups.items() if results]
    return [header, "|---|--:|--:|--:|--:|--:|--:|", *rows, ""]


def render(results: list[Result], notes: list[str]) -> str:
    families = sorted({result.mutant.family for result in results})
    by_family = {name: [r for r in results if r.mutant.family == name] for name in families}
    by_kind = {kind: [r for r in results if r.mutant.kind == kind] for kind in KINDS}
    lines = ["# Mutation testing", "", *notes, ""]
    lines += table("family", by_family | {"all": results}) + table("edit", by_kind)
    sections = {
        "Survivors": [r for r in results if not r.killed and not r.excluded],
        "Excluded": [r for r in results if r.excluded],
        "Killed, so their explanations must go": [r for r in results if r.killed and r.explanation],
    }
    for title, members in sections.items():
        lines += [f"## {title}", ""] if members else []
        for result in members:
            mutant = result.mutant
            lines.append(f"- `{mutant.name}`")
            evidence = result.outcome.failure or result.evidence
            lines.append(f"  - line {mutant.line}, mutant {mutant.number}: {evidence}")
            lines.append(f"  - {result.explanation or 'NOT EXPLAINED'}")
        lines += [""] if members else []
    return "\n".join(lines)
