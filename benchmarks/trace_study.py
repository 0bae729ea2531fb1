#!/usr/bin/env python3
"""Measures --trace on a GPU with PyTorch: what it adds to a kernel of 20 us, and its verdicts on a
model that is unchanged, has one kernel 5% slower, or has kernels renamed, fused or split."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from planting import Report, cases_with, judge

WORKLOADS = Path(__file__).with_name("traced_workloads.py")
TAKE_TURNS = Path(__file__).with_name("take_turns.py")
KERNEL_US = 20
MAX_OVERHEAD = 0.05
SLOWED_KERNEL = "reduce_kernel"


def median_in(log: Path, key: str) -> float:
    return float(statistics.median(json.loads(line)[key] for line in log.read_text().splitlines()))


def overhead(kernelgate: Path, workloads: list[str], out: Path) -> bool:
    def command(elements: int, log: Path) -> list[str]:
        return [*workloads, "launches", f"--elements={elements}", f"--log={log}"]

    # The time leaps where the tensor outgrows the cache, so each step goes a part of the way.
    elements = 1 << 23
    for attempt in range(3):
        log = out / f"size{attempt}.jsonl"
        subprocess.check_call(command(elements, log))
        elements = (
            round(elements * (KERNEL_US / median_in(log, "device_us")) ** (1 / 3) / 1024) * 1024
        )

    plain, traced = out / "plain.jsonl", out / "traced.jsonl"
    for _ in range(2):
        subprocess.check_call(command(elements, plain))
    # Calibrating starts five processes.
    flags = ["calibrate", "--trace", "--name=queue", "--processes=2", f"--out={out / 'traced'}"]
    subprocess.check_call([kernelgate, *flags, "--", *command(elements, traced)])
    for _ in range(3):
        subprocess.check_call(command(elements, plain))
    print("| one launch | plain | traced | added |\n" + "|---" * 4 + "|")
    added = {}
    for where in ("device", "host"):
        before, after = (median_in(log, f"{where}_us") for log in (plain, traced))
        added[where] = after / before - 1
        print(f"| on the {where} | {before:.2f} us | {after:.2f} us | {added[where]:+.1%} |")
    return added["device"] < MAX_OVERHEAD


def passes(report: Report) -> bool:
    return report.get("verdict") == "PASS"


def names_slowed_kernel(report: Report) -> bool:
    slower = cases_with(report, "REGRESSION")
    return (
        len(slower) == 1
        and SLOWED_KERNEL in slower[0]["id"]
        and all(word in slower[0]["explanation"] for word in ("grid", "registers", "shared memory"))
    )


def fails_total(report: Report) -> bool:
    return any(case["id"] == "model" for case in cases_with(report, "REGRESSION"))


@dataclass(frozen=True)
class Trial:
    name: str
    flags: list[str]
    is_right: Callable[[Report], bool]


def trials(unchanged: int) -> list[Trial]:
    changes = ("renamed", "fused", "split")
    return [
        Trial("slowed", ["--slowdown=0.05"], names_slowed_kernel),
        *(Trial(f"unchanged{number + 1}", [], passes) for number in range(unchanged)),
        *(Trial(each, [f"--change={each}"], passes) for each in changes),
        *(
            Trial(f"{each}_slower", [f"--change={each}", "--strided"], fails_total)
            for each in changes
        ),
    ]


def run_trial(kernelgate: Path, workloads: list[str], out: Path, trial: Trial) -> bool:
    folder = out / trial.name
    folder.mkdir()
    sides = [shlex.join([*workloads, "model", *flags]) for flags in ([], trial.flags)]
    # The processes take turns by themselves, so each gate has a device lock of its own.
    environment = {**os.environ, "KERNELGATE_LOCK_DIR": str(folder)}
    flags = ["ab", "--trace", "--name=model", f"--out={folder}"]
    report = judge(kernelgate, folder / "report.json", *flags, *sides, environment=environment)
    is_right = "cases" in report and trial.is_right(report)
    processes = len(list(folder.glob("head/*")))
    verdict = report.get("verdict", "COULD_NOT_JUDGE")
    lines = [f"{trial.name}: {verdict}, {processes} processes a side, {report['totals']}"]
    for case in cases_with(report, "REGRESSION") if "cases" in report else []:
        lines.append(f"  {case['id']}: {case['change']:+.1%}")
    print("\n".join(lines + report.get("errors", [])), flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernelgate", type=Path, help="the command, such as a bundle's")
    parser.add_argument("out", type=Path, help="a new folder for the reports")
    parser.add_argument("--python", default=sys.executable, help="one that has PyTorch")
    parser.add_argument("--unchanged", type=int, default=10, help="how many unchanged runs")
    parser.add_argument("--jobs", type=int, default=6, help="how many gates run side by side")
    parser.add_argument("--only", choices=["overhead", "verdicts"])
    arguments = parser.parse_args()
    kernelgate, out = arguments.kernelgate.resolve(), arguments.out.resolve()
    out.mkdir(parents=True)
    missed = []
    if arguments.only != "overhead":
        in_turn = [arguments.python, str(TAKE_TURNS), str(out / "turn"), str(WORKLOADS)]
        planned = trials(arguments.unchanged)
        start = time.monotonic()
        with ThreadPoolExecutor(arguments.jobs) as pool:
            right = pool.map(lambda trial: run_trial(kernelgate, in_turn, out, trial), planned)
            missed += [trial.name for trial, ok in zip(planned, right, strict=True) if not ok]
        print(f"{len(planned)} gates took {time.monotonic() - start:.0f} s", flush=True)
    if arguments.only != "verdicts":
        missed += (
            [] if overhead(kernelgate, [arguments.python, str(WORKLOADS)], out) else ["overhead"]
        )
    print(f"targets missed: {', '.join(missed) or 'none'}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
