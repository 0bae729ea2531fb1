"""A workload's timings beside its peers', as Markdown."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bench import Timing
from cases import Case
from comparisons import Peer, Workload


@dataclass(frozen=True)
class Comparison:
    workload: Workload
    cases: Sequence[Case]
    ours: Sequence[Timing]
    # In the order of the workload's peers.
    theirs: Sequence[Sequence[Timing]]


def markdown(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [titles, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(titles), *lines[1:]])


def speed(ours: Timing, theirs: Timing) -> float | None:
    if ours.microseconds is None or theirs.microseconds is None:
        return None
    return theirs.microseconds / ours.microseconds


def cell(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)


def summary_row(comparison: Comparison, peer: Peer, theirs: Sequence[Timing]) -> list[str]:
    speeds = [s for s in map(speed, comparison.ours, theirs) if s is not None]
    mean = statistics.geometric_mean(speeds) if speeds else None
    worst = min(speeds, default=None)
    # A case that we cannot run is a miss too.
    complete = all(ours.microseconds is not None for ours in comparison.ours)
    reached = [
        complete and value is not None and value >= target
        for value, target in [(mean, peer.mean), (worst, peer.each)]
        if target is not None
    ]
    return [
        comparison.workload.title,
        peer.name,
        f"{len(speeds)} of {len(theirs)}",
        *(cell(value, "{:.2f}x") for value in (mean, peer.mean, worst, peer.each)),
        "-" if not reached else "met" if all(reached) else "**missed**",
    ]


def summary(comparisons: Sequence[Comparison]) -> str:
    titles = ["workload", "against", "cases", "geometric mean", "target", "worst", "target", ""]
    rows = [
        summary_row(comparison, peer, theirs)
        for comparison in comparisons
        for peer, theirs in zip(comparison.workload.peers, comparison.theirs)
    ]
    return markdown(titles, rows)


def details(comparison: Comparison) -> str:
    workload, cases = comparison.workload, comparison.cases
    in_flops = all(case.flops > 0 for case in cases if not case.unsupported)
    work = [case.flops / 1e6 if in_flops else case.bytes / 1e3 for case in cases]
    columns = {
        "case": [f"`{case.id}`" for case in cases],
        "ours, us": [cell(ours.microseconds, "{:.1f}") for ours in comparison.ours],
        "host, us": [cell(ours.host_microseconds, "{:.1f}") for ours in comparison.ours],
        "TFLOP/s" if in_flops else "GB/s": [
            cell(ours.microseconds and amount / ours.microseconds, "{:.0f}")
            for amount, ours in zip(work, comparison.ours)
        ],
    }
    sides = {"ours": comparison.ours}
    for peer, theirs in zip(workload.peers, comparison.theirs):
        sides[peer.name] = theirs
        columns[f"{peer.name}, us"] = [cell(each.microseconds, "{:.1f}") for each in theirs]
        speeds = map(speed, comparison.ours, theirs)
        columns[f"against {peer.name}"] = [cell(each, "{:.2f}x") for each in speeds]
    if workload.errors:
        for name in ["ours", *(name for peer in workload.peers for name in peer.variants)]:
            columns[f"error, {name}"] = [cell(each.max_error, "{:.2e}") for each in sides[name]]
    reasons = [
        f"- `{case.id}`, {name}: {timing.reason}"
        for name, timings in sides.items()
        for case, timing in zip(cases, timings)
        if timing.reason
    ]
    table = markdown(list(columns), zip(*columns.values()))
    return "\n\n".join(filter(None, [f"### {workload.title}", table, "\n".join(reasons)]))
