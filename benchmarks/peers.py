#!/usr/bin/env python3
"""Times the ops beside cuBLAS, PyTorch and a plain copy, and prints Markdown tables.

Run it on an NVIDIA host that has PyTorch, with a bundle made by `tools/bundle --config=cuda`.
Exits with 1 if a case is wrong or fails to run. A missed target shows in the tables alone.
"""

from __future__ import annotations

import argparse
import csv
import sys
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import torch
from bench import Bench
from cases import Case
from comparisons import Workload, families, workloads_of
from peer_tables import Comparison, details, summary
from profiler import Profiler, ProfilerError


def matches(case: Case, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(case.id, glob) for glob in globs)


def cases_of(workload: Workload, bench: Bench, only: Sequence[str]) -> list[Case]:
    ops = dict.fromkeys(glob.partition("/")[0] for glob in workload.globs)
    cases = [
        case
        for op in ops
        for case in bench.full_tier(op)
        if matches(case, workload.globs) and (case.unsupported or workload.where(case))
    ]
    if not cases:
        raise ProfilerError(f"the full tier has no case of the workload '{workload.title}'")
    return [case for case in cases if matches(case, only)]


def compare(workload: Workload, cases: Sequence[Case], bench: Bench) -> Comparison:
    print(f"{workload.title}: {len(cases)} to time", file=sys.stderr, flush=True)
    bench.measure(cases, [variant for peer in workload.peers for variant in peer.variants])
    ours = [bench.measured(case) for case in cases]
    return Comparison(workload, cases, ours, [p.timings(cases, bench) for p in workload.peers])


def write(comparisons: Sequence[Comparison], bench: Bench, out: Path) -> str:
    where = "{product}, driver {driver}, {compiler}".format(**bench.rows[0])
    heading = f"{where}, PyTorch {torch.__version__}; {bench.timing} timing."
    text = "\n\n".join([heading, summary(comparisons), *map(details, comparisons)]) + "\n"
    (out / "peers.md").write_text(text)
    with (out / "peers.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, bench.rows[0].keys())
        writer.writeheader()
        writer.writerows(bench.rows)
    return text


def report(comparisons: Iterable[Comparison], bench: Bench, out: Path) -> int:
    """Writes the tables after each comparison, in case the run is cut short."""
    out.mkdir(parents=True, exist_ok=True)
    finished = []
    for comparison in comparisons:
        finished.append(comparison)
        text = write(finished, bench, out)
    print(text)
    return 0 if all(row["status"] in ("ok", "unsupported") for row in bench.rows) else 1


def run(arguments: argparse.Namespace) -> int:
    bench = Bench(Profiler(arguments.bundle), arguments.timing)
    workloads = [each for family in arguments.family or families() for each in workloads_of(family)]
    plan = [(each, cases_of(each, bench, arguments.case or ["*"])) for each in workloads]
    plan = [(workload, cases) for workload, cases in plan if cases]
    if not plan:
        raise ProfilerError("no workload has a case that matches " + " or ".join(arguments.case))
    return report((compare(each, cases, bench) for each, cases in plan), bench, arguments.out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("out", type=Path, help="a folder for the tables and the profiler's rows")
    parser.add_argument("--family", action="append", choices=families(), help="may be repeated")
    parser.add_argument("--case", action="append", metavar="GLOB", help="may be repeated")
    parser.add_argument("--timing", choices=["standard", "short"], default="standard")
    try:
        return run(parser.parse_args())
    except ProfilerError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
