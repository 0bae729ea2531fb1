#!/usr/bin/env python3
"""Runs `kernelgate ab` on a GPU: on unchanged code, and on each regression of plant.py."""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

OPS = ["gemm", "layernorm_fwd", "softmax"]


def ab(
    bundles: Path, head: str, report: Path, op: str, cases: str = "*"
) -> tuple[dict[str, Any], float]:
    """The report, and the seconds to reach it."""
    command = [str(bundles / "base/bin/kernelgate"), "ab", f"--op={op}", f"--json={report}"]
    command += [f"--base={bundles / 'base'}", f"--head={bundles / head}", f"--case={cases}"]
    start = time.monotonic()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - start
    if not report.exists():
        sys.exit(result.stdout + result.stderr)
    return json.loads(report.read_text()), seconds


def cases_with(report: dict[str, Any], verdict: str) -> list[dict[str, Any]]:
    return [case for case in report["cases"] if case.get("verdict", "ERROR") == verdict]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", type=Path, help="the folder that plant.py made")
    parser.add_argument("out", type=Path, help="a new folder for the reports")
    parser.add_argument("--unchanged", type=int, default=20, help="how many unchanged runs")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)
    mistakes = 0

    print("| edit | op | verdict | failing cases | their slowdown | seconds |\n" + "|---" * 6 + "|")
    for name, (op, cases) in json.loads((arguments.bundles / "ops.json").read_text()).items():
        report, seconds = ab(arguments.bundles, name, arguments.out / f"{name}.json", op, cases)
        verdict = report.get("verdict", "COULD_NOT_JUDGE")
        mistakes += verdict == "PASS"
        changes = sorted(case["change"] for case in cases_with(report, "REGRESSION"))
        span = f"{changes[0]:.1%} to {changes[-1]:.1%}" if changes else "-"
        failing = f"{report['totals'].get('failing', 0)} of {len(report['cases'])}"
        print(f"| {name} | {op} | {verdict} | {failing} | {span} | {seconds:.0f} |", flush=True)

    times = []
    for number, op in zip(range(1, arguments.unchanged + 1), itertools.cycle(OPS)):
        report, seconds = ab(arguments.bundles, "base", arguments.out / f"same{number}.json", op)
        mistakes += report.get("verdict") != "PASS"
        times.append(seconds)
        print(
            f"unchanged {number}, {op}: {report.get('verdict')} in {seconds:.1f} s,"
            f" {len(cases_with(report, 'INCONCLUSIVE'))} of {len(report['cases'])} inconclusive",
            flush=True,
        )
    if times:
        print(
            f"unchanged runs: median {statistics.median(times):.1f} s, at most {max(times):.1f} s"
        )
    print(f"wrong verdicts: {mistakes}")
    return int(mistakes > 0)


if __name__ == "__main__":
    sys.exit(main())
