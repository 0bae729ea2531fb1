#!/usr/bin/env python3
"""Measures the Python package's gate on a GPU, with a Triton kernel and a PyTorch C++ extension.

Run it with a Python that has PyTorch, Triton, pytest and kernelgate's wheel, and with nvcc on PATH.
It needs no Bazel and no network. With no GPU it is a rehearsal, whose figures mean nothing.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from planting import Report, judge
from torch.utils import cpp_extension

from kernelgate.command import COMMAND, NATIVE

CASES = Path(__file__).resolve().parent / "python_cases"
ON_GPU = torch.cuda.is_available()
OPS = ["triton", "extension"]
# Launch overhead would make 5% more work less than 5% more time in a smaller case.
LARGEST, SMALLER = (f"n{count << (20 if ON_GPU else 6)}" for count in (64, 16))
BOTH_CASES = [f"--case={op}/{LARGEST}" for op in OPS]
STORED_CASES = [f"--case={op}/{SMALLER}" for op in OPS]
PLANTS = {"bug": "WRONG", "slowdown": "REGRESSION"}
STEPS = ["twenty", "planted", "agreement", "pace", "stored", "paired"]
AGREEMENT = 0.03
SECONDS_FOR_TWENTY = 60


def build_extension(library: Path) -> None:
    command = ["c++", "-fPIC", "-xc++"]
    libraries = ["c10", "torch_cpu"]
    if ON_GPU:
        command = ["nvcc", "-Xcompiler=-fPIC", "-arch=native", "--expt-relaxed-constexpr"]
        libraries.append("c10_cuda")
    command += ["-std=c++20", "-O3", "-shared", str(CASES / "extension.cu"), "-o", str(library)]
    command += ["-I" + each for each in cpp_extension.include_paths()]
    command += ["-L" + each for each in cpp_extension.library_paths()]
    subprocess.check_call([*command, *("-l" + each for each in libraries)])


class Study:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.misses = 0
        self.scratch = tempfile.TemporaryDirectory()
        self.stored_arguments = [
            f"--thresholds={out / 'thresholds'}",
            *STORED_CASES,
            str(out / "unchanged"),
        ]
        extension = out / "extension.so"
        if not extension.exists():
            build_extension(extension)
        for plant in ("unchanged", "bug", "slowdown"):
            words = ["env", f"PLANT={plant}", f"EXTENSION={extension}"]
            words += [] if ON_GPU else ["TRITON_INTERPRET=1"]
            words += [sys.executable, "-m", "kernelgate", str(CASES / "cases_test.py")]
            (out / plant).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            (out / plant).chmod(0o755)

    def row(self, what: str, target: str, found: str, met: bool) -> None:
        self.misses += not met
        line = f"| {what} | {target} | {found} | {'met' if met else 'MISSED'} |"
        print(line, flush=True)
        with (self.out / "summary.md").open("a") as summary:
            print(line, file=summary)

    def ab(self, head: str, name: str, *flags: str) -> tuple[Report, float]:
        sides = [f"--base={self.out / 'unchanged'}", f"--head={self.out / head}"]
        # Triton's interpreter is slow, and its times never settle.
        sides += [] if ON_GPU else ["--max-processes=2"]
        start = time.monotonic()
        report = judge(COMMAND, self.out / f"{name}.json", "ab", *sides, *flags)
        if "cases" not in report:
            sys.exit("\n".join(report["errors"]))
        return report, time.monotonic() - start

    def measure(self, command: list[str], name: str, process: int) -> list[Report]:
        """Runs one process as a gate does, and returns its cases."""
        path = self.out / f"{name}-{process}.json"
        shared = Path(self.scratch.name, name)
        shared.mkdir(exist_ok=True)
        environment = {**os.environ, "KERNELGATE_SHARED_FOLDER": str(shared)}
        subprocess.run(
            [*command, f"--measure={path}"], env=environment, check=False, stdout=sys.stderr
        )
        return list(json.loads(path.read_text())["cases"])

    def planted(self, plant: str, wanted: str) -> None:
        report, seconds = self.ab(plant, plant, *BOTH_CASES)
        for case in report["cases"]:
            found = f"{case.get('verdict')}, {case.get('change', 0):+.1%}, in {seconds:.0f} s"
            self.row(f"{case['id']}, {plant}", wanted, found, case.get("verdict") == wanted)

    def record_baselines(self) -> None:
        (self.out / "thresholds").mkdir(exist_ok=True)
        update = [str(COMMAND), "baseline", "update", *self.stored_arguments]
        subprocess.check_call(update, stdout=sys.stderr)
        # The usual tolerance of a stored baseline would be easier to meet than the paired gate's.
        for path in self.out.glob("thresholds/*/*.textproto"):
            path.write_text(re.sub(r"(?m)^(tolerance_percent:) .*", r"\1 3", path.read_text()))

    def stored(self, run: int) -> Report:
        report = judge(COMMAND, self.out / f"stored-{run}.json", "check", *self.stored_arguments)
        print(f"stored run {run}: {report.get('verdict')}", file=sys.stderr)
        return report

    def paired(self, run: int) -> Report:
        report, seconds = self.ab("unchanged", f"paired-{run}", *BOTH_CASES)
        print(f"paired run {run}: {report.get('verdict')} in {seconds:.0f} s", file=sys.stderr)
        return report

    def count_passes(self, gate: str, reports: list[Report]) -> None:
        for op in OPS:
            cases = [case for each in reports for case in each["cases"] if case["op"] == op]
            passed = sum(case.get("verdict") == "PASS" for case in cases)
            largest = max(abs(case.get("change", 0)) for case in cases)
            found = f"{passed} pass, with changes of up to {largest:.1%}"
            self.row(
                f"{op}, unchanged, {gate}", f"{len(reports)} pass", found, passed == len(reports)
            )

    def agreement(self, timer: Path) -> None:
        # The wheel has the libraries that the C++ program needs.
        native = ["env", f"LD_LIBRARY_PATH={NATIVE / 'lib/kernelgate'}", str(timer.absolute())]
        commands = {"cpp": native, "python": [str(self.out / "unchanged")]}
        times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for process, (side, command) in itertools.product(range(12), commands.items()):
            for case in self.measure([*command, "--op=extension"], f"agreement-{side}", process):
                times[case["id"]][side].append(statistics.median(case["samples_ns"]))
        for name, sides in times.items():
            cpp, python = (statistics.mean(sides[side]) for side in commands)
            found = f"{python / 1e3:.2f} us and {cpp / 1e3:.2f} us, {python / cpp - 1:+.1%}"
            met = abs(python / cpp - 1) <= AGREEMENT
            self.row(f"{name}, in Python and C++", f"within {AGREEMENT:.0%}", found, met)

    def pace(self) -> None:
        command = [sys.executable, "-m", "kernelgate", str(CASES / "pace_test.py")]
        results = defaultdict(list)
        for process in range(4):
            for case in self.measure(command, "pace", process):
                results[case["id"]].append(case)
        for name, cases in results.items():
            target = "charged for reuse" if name.startswith("reuses") else "not charged"
            if failed := [case for case in cases if case.get("status") != "OK"]:
                self.row(name, target, failed[0]["message"], False)
                continue
            samples = [each / 1e3 for case in cases for each in case["samples_ns"]]
            charged = sum("message" in case for case in cases)
            found = (
                f"{statistics.median(samples):.1f} us, from {min(samples):.1f} to "
                f"{max(samples):.1f}; charged in {charged} of {len(cases)} processes"
            )
            self.row(name, target, found, charged == len(cases) * name.startswith("reuses"))

    def twenty(self) -> None:
        report, seconds = self.ab("unchanged", "twenty", "--op=twenty")
        cases, verdict = len(report.get("cases", [])), report.get("verdict")
        met = cases == 20 and verdict == "PASS" and seconds < SECONDS_FOR_TWENTY
        found = f"{verdict} on {cases} in {seconds:.0f} s"
        self.row("a paired verdict on 20 cases", f"under {SECONDS_FOR_TWENTY} s", found, met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the reports and summary.md")
    parser.add_argument("--timer", type=Path, help="//benchmarks/python_cases:timer, for cuda")
    parser.add_argument(
        "--step", action="append", choices=STEPS, help="only these; may be repeated"
    )
    parser.add_argument("--unchanged", type=int, default=20, help="how many unchanged runs")
    parser.add_argument("--jobs", type=int, default=1, help="how many gates share the device")
    arguments = parser.parse_args()
    steps = arguments.step or STEPS
    if "agreement" in steps and not (ON_GPU and arguments.timer):
        parser.error("the step 'agreement' needs a GPU and --timer")
    if "pace" in steps and not ON_GPU:
        parser.error("the step 'pace' needs a GPU")
    arguments.out.mkdir(parents=True, exist_ok=True)
    study = Study(arguments.out.resolve())
    device = torch.cuda.get_device_name() if ON_GPU else "no GPU: this is a rehearsal"
    print(
        f"PyTorch {torch.__version__}, on {device}\n\n| what | target | found | |\n"
        + "|---" * 4
        + "|"
    )
    # This is timed, so it has the host to itself.
    if "twenty" in steps:
        study.twenty()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        jobs = []
        if "planted" in steps:
            jobs += [pool.submit(study.planted, *each) for each in PLANTS.items()]
        if "agreement" in steps:
            jobs.append(pool.submit(study.agreement, arguments.timer))
        if "pace" in steps:
            jobs.append(pool.submit(study.pace))
        runs = range(arguments.unchanged)
        if "stored" in steps:
            study.record_baselines()
            study.count_passes("stored", list(pool.map(study.stored, runs)))
        if "paired" in steps:
            study.count_passes("paired", list(pool.map(study.paired, runs)))
        for job in jobs:
            job.result()
    return int(study.misses > 0)


if __name__ == "__main__":
    sys.exit(main())
