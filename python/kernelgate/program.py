"""`kernelgate-pytest`: test files as a program that a gate can drive, as it does an op's."""

from __future__ import annotations

import argparse
import importlib
import itertools
import os
import sys

from kernelgate import command, preloading
from kernelgate.errors import EXIT_COULD_NOT_JUDGE

# It is set for the programs of a gate that this program has started.
_IN_GATE_VARIABLE = "KERNELGATE_PYTEST_IN_GATE"

USAGE = "kernelgate-pytest [PATH...] [FLAG...]"
DESCRIPTION = """Gates the pytest tests in each PATH against stored thresholds, and takes the flags
of `kernelgate check` for that. With --plan, --measure or --checks, it serves a gate instead."""


def _parsers() -> tuple[argparse.ArgumentParser, argparse.ArgumentParser]:
    """Returns the parser of the flags that the gate shares, and that of the measuring program."""
    shared = argparse.ArgumentParser(usage=USAGE, add_help=False, allow_abbrev=False)
    shared.add_argument(
        "--pytest-flag", action="append", default=[], metavar="FLAG", help="may be repeated"
    )
    parser = argparse.ArgumentParser(
        "kernelgate-pytest", USAGE, DESCRIPTION, parents=[shared], allow_abbrev=False
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--plan", metavar="FILE", help="write the device and its cases here")
    action.add_argument("--measure", metavar="FILE", help="check and time them, with no verdict")
    action.add_argument("--checks", metavar="FILE", help="write what each case checks, for `pr`")
    parser.add_argument("--like", metavar="FILE", help="with --checks: use the inputs of this one")
    parser.add_argument("--cases-file", "--cases_file", default="", metavar="FILE")
    parser.add_argument("--op", action="append", default=[], metavar="NAME")
    parser.add_argument("--case", action="append", default=[], metavar="GLOB")
    parser.add_argument("--suite", action="append", default=[], help="no test is in a suite")
    parser.add_argument("--tier", choices=["presubmit", "full"], help="both have every case")
    parser.add_argument("--device", metavar="KEY", help="fail on any other device")
    parser.add_argument("--tag", default="", metavar="NAME", help="kept with the results")
    return shared, parser


def main() -> int:
    in_gate = os.environ.pop(_IN_GATE_VARIABLE, None)
    is_fork = sys.argv[1:] == [preloading.SERVE_FLAG]
    if is_fork:
        importlib.import_module("kernelgate.measurement")
        preloading.serve()
    paths = list(itertools.takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
    words = sys.argv[1 + len(paths) :]
    shared, parser = _parsers()
    names = {word.partition("=")[0] for word in words}
    if names.isdisjoint(["--plan", "--measure", "--checks", "--help", "-h"]):
        # A gate runs a program that crashed in its plan again with no flags, as any other command.
        if in_gate:
            parser.exit(
                EXIT_COULD_NOT_JUDGE,
                "kernelgate: Python ended while it collected the tests; `pytest` will show why\n",
            )
        os.environ[_IN_GATE_VARIABLE] = "1"
        flags, for_gate = shared.parse_known_args(words)
        program = [sys.executable, "-m", "kernelgate", *paths]
        program += ["--pytest-flag=" + each for each in flags.pytest_flag]
        command.become(["check", *for_gate, "--", *program])

    if not is_fork:
        preloading.hand_over()
    if "--plan" in names:
        # By this first word, a gate tells our refusal from that of a command with no such flag.
        print("kernelgate: collecting the tests", file=sys.stderr, flush=True)
    flags, unknown = parser.parse_known_args(words)
    if unknown:
        parser.error(f"unknown argument {unknown[0]}: give paths first, and use --pytest-flag=FLAG")
    # A gate shows what a failing program wrote to standard error.
    os.dup2(2, 1)
    preloader = None if is_fork else preloading.start_server()
    # A process that hands its work over must not wait for pytest.
    if flags.checks:
        from kernelgate.recording import Recording

        return Recording(flags, preloader).run(paths)
    from kernelgate.measurement import Measurement

    return Measurement(flags, preloader).run(paths)
