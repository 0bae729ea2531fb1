#!/usr/bin/env python3
"""Measures how many small edits to our kernels the default emulated tests catch.

docs/evaluation.md has the method. Given the same folder again, a run resumes. Other arguments, such
as --config=ci, go to Bazel.
"""

from __future__ import annotations

import argparse
import math
import os
import resource
import sys
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from mutation.build import Builder, file_digest
from mutation.edits import Mutant, draw, find_mutants
from mutation.report import Result, read_explanations, render
from mutation.trials import Reach, Trials
from planting import ROOT

EXPLANATIONS = ROOT / "benchmarks/mutation/explanations.json"


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path, help="a folder for the build, the outcomes and report.md")
    parser.add_argument("--count", type=int, default=250, help="mutants to draw (250)")
    parser.add_argument("--seed", type=int, default=1, help="of the draw (1)")
    parser.add_argument(
        "--family", action="append", help="only the draw's mutants in this folder of kernels/"
    )
    parser.add_argument(
        "--budget", type=float, default=math.inf, help="stop a mutant's tests after these seconds"
    )
    parser.add_argument(
        "--survivors",
        nargs="*",
        metavar="OP",
        help="after a change: keep the kills, and try the survivors on these ops, or on all",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes at a time")
    arguments, flags = parser.parse_known_args()
    if min(arguments.count, arguments.budget, arguments.jobs) <= 0:
        parser.error("--count, --budget and --jobs must be above 0")
    return arguments, flags


def all_mutants(families: list[str] | None) -> list[Mutant]:
    mutants = [
        mutant
        for path in sorted([*ROOT.glob("kernels/*/**/*.h"), *ROOT.glob("kernels/*/**/*.hip")])
        for mutant in find_mutants(str(path.relative_to(ROOT)), path.read_text())
    ]
    known = sorted({mutant.family for mutant in mutants})
    if unknown := set(families or ()) - set(known):
        sys.exit(f"there is no family '{min(unknown)}'; there are {', '.join(known)}")
    return mutants


def drop_stale_outcomes(
    trials: Trials, mutants: list[Mutant], ops: list[str], changed_ops: list[str] | None
) -> bool:
    """Returns whether some of the folder's outcomes are from another build."""
    record = trials.folder / "builds.txt"
    builds = record.read_text().split() if record.exists() else []
    build = file_digest(trials.profiler)
    if unknown := set(changed_ops or ()) - set(ops):
        sys.exit(f"--survivors: no op '{min(unknown)}' uses these kernels")
    if builds[-1:] != [build]:
        if builds and changed_ops is None:
            sys.exit(f"{trials.folder} is of another build: give --survivors, or a new folder")
        trials.forget(set(changed_ops or ops), mutants)
        builds.append(build)
        record.write_text("\n".join(builds))
    return len(builds) > 1


def measure(arguments: argparse.Namespace, flags: list[str], pool: Executor) -> str:
    folder = arguments.out.resolve()
    explanations = read_explanations(EXPLANATIONS)
    everything = all_mutants(arguments.family)
    folder.mkdir(parents=True, exist_ok=True)
    builder = Builder(folder, flags, pool)
    candidates = [mutant for mutant in everything if builder.compiles(mutant)]
    drawn = draw(candidates, arguments.count, arguments.seed)
    drawn = [mutant for mutant in drawn if mutant.family in (arguments.family or [mutant.family])]
    if not drawn:
        sys.exit("the draw has no mutant in those families; raise --count")
    built = builder.build(drawn)
    mutants = [mutant for mutant in drawn if mutant.number in built.present]

    trials = Trials(folder, built.profiler)
    ops = builder.ops_that_use(drawn)
    mixed = drop_stale_outcomes(trials, mutants, ops, arguments.survivors)
    print(f"Tracing {len(ops)} ops", flush=True)
    list(pool.map(lambda op: trials.trace(op, built.present), ops))
    reaches = trials.reaches(ops)

    def judge(mutant: Mutant) -> Result:
        reach = reaches.get(mutant.number, Reach())
        tests = [test for test in reach.tests if test.op in (arguments.survivors or [test.op])]
        outcome = trials.run(mutant, tests, arguments.budget)
        print("killed  " if outcome.failure else "survived", mutant.name, flush=True)
        return Result(mutant, reach, outcome, explanations.get(mutant.name, ""))

    results = list(pool.map(judge, mutants))
    dropped = len(drawn) - len(built.invalid) - len(mutants)
    notes = [
        f"- Possible edits: {len(everything)}",
        f"- In code that the emulator does not compile: {len(everything) - len(candidates)}",
        f"- Drawn from the rest, with seed {arguments.seed}: {len(drawn)}",
        f"- Drawn, but they do not compile: {len(built.invalid)}",
        f"- Drawn, but the compiler drops their code: {dropped}",
    ]
    if arguments.budget != math.inf:
        notes.append(f"- A mutant's tests were stopped after {arguments.budget:g} s.")
    notes += ["- Some outcomes are from an earlier build."] if mixed else []
    names = {mutant.name for mutant in everything}
    notes += [
        f"- An explanation has no mutant: `{name}`" for name in sorted(explanations.keys() - names)
    ]
    return render(results, notes)


def main() -> None:
    arguments, flags = parse_arguments()
    # A mutant may crash the profiler.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        report = measure(arguments, flags, pool)
    finally:
        pool.shutdown(cancel_futures=True)
    (arguments.out / "report.md").write_text(report)
    print(f"\n{report}")


if __name__ == "__main__":
    main()
