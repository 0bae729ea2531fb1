"""Builds a profiler that holds every mutant.

Bazel builds the ordinary one. Its own commands then compile edited copies of the device files and
link them in, so the checkout is not edited and nothing else is compiled twice.
"""

from __future__ import annotations

import hashlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planting import ROOT

from mutation.edits import Mutant, with_switches

PROFILER = "//tools:profiler"
TRACE = "//benchmarks/mutation:trace"
SWITCH = ROOT / "benchmarks/mutation/switch.h"
# Finds the path from the checkout's root in any path through which the compiler saw a file.
KERNEL_PATH = r"(?:\S*/)?(kernels/[\w/]+\.\w+)"


@dataclass(frozen=True)
class Unit:
    """A device file, and how Bazel compiles it."""

    source: str
    object: str
    command: list[str]
    # Changes whenever its object could.
    digest: str
    # The lines of each kernel file that the preprocessor leaves in.
    lines: dict[str, set[int]]


@dataclass(frozen=True)
class Built:
    profiler: Path
    # The numbers of mutants that do not compile, and of those whose code the compiler kept.
    invalid: set[int]
    present: set[int]


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def live_lines(preprocessed: str) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = defaultdict(set)
    for first, path, text in re.findall(
        rf'(?m)^# (\d+) "{KERNEL_PATH}".*\n((?:(?!# \d).*\n)*)', preprocessed
    ):
        lines[path] |= {n for n, line in enumerate(text.split("\n"), int(first)) if line.strip()}
    return dict(lines)


def blamed(diagnostics: str, mutants: Iterable[Mutant]) -> set[Mutant]:
    """For each error, the mutant on its line or else on the nearest line that it mentions."""
    by_line = {(mutant.path, line): mutant for mutant in mutants for line in mutant.lines}
    places = [
        (by_line.get((path, int(line))), kind == "error")
        for path, line, kind in re.findall(
            rf"(?m)^(?:{KERNEL_PATH}|\S+):(\d+):\d+: +(error|note|required|inlined)", diagnostics
        )
    ]
    suspects = [(i, mutant) for i, (mutant, _) in enumerate(places) if mutant]
    errors = [i for i, (_, is_error) in enumerate(places) if is_error and suspects]
    return {min(suspects, key=lambda each: abs(each[0] - error))[1] for error in errors}


class Builder:
    def __init__(self, folder: Path, flags: list[str], pool: Executor) -> None:
        self.folder, self.flags, self.pool = folder, ["--config=emu", *flags], pool
        self._bazel("build", "--remote_download_outputs=all", PROFILER, TRACE)
        self.directory = Path(self._bazel("info", "execution_root", with_flags=False).strip())
        actions = self._actions("HipCompile", f"deps({PROFILER}) intersect //kernels/...")
        self.units = list(pool.map(self._read_unit, (action["arguments"] for action in actions)))

    def compiles(self, mutant: Mutant) -> bool:
        """Whether the preprocessor leaves its line in for the emulator."""
        return any(self._within(unit, [mutant]) for unit in self.units)

    def ops_that_use(self, mutants: list[Mutant]) -> list[str]:
        sources = " ".join(unit.source for unit in self.units if self._within(unit, mutants))
        query = f"attr(tags, kernelgate_op, rdeps(//ops, set({sources})))"
        return sorted(set(re.findall(r"(?m):(\w+) ", self._bazel("cquery", query))))

    def build(self, mutants: list[Mutant]) -> Built:
        units = [unit for unit in self.units if self._within(unit, mutants)]
        # The longest go first, as far as their size tells.
        units.sort(key=lambda unit: -(self.directory / unit.object).stat().st_size)
        objects = list(self.pool.map(lambda unit: self._compile(unit, mutants), units))
        invalid: set[int] = set()
        present: set[int] = set()
        for path in objects:
            invalid.update(json.loads(path.with_suffix(".json").read_text()))
            present.update(map(int, re.findall(rb"mutant_reachILi(\d+)E", path.read_bytes())))
        profiler = self._link({unit.object: str(path) for unit, path in zip(units, objects)})
        return Built(profiler, invalid, present - invalid)

    def _bazel(self, command: str, *arguments: str, with_flags: bool = True) -> str:
        words = ["tools/bazel", command, *(self.flags if with_flags else []), *arguments]
        quiet = None if command == "build" else subprocess.PIPE
        run = subprocess.run(
            words, cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=quiet, check=False
        )
        if run.returncode != 0:
            sys.exit(f"{run.stderr or ''}bazel {command} failed")
        return run.stdout

    def _actions(self, mnemonic: str, targets: str) -> list[dict[str, Any]]:
        query = f"mnemonic({mnemonic}, {targets})"
        graph = self._bazel("aquery", "--output=jsonproto", "--include_param_files", query)
        return list(json.loads(graph)["actions"])

    def _run(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.directory, capture_output=True, text=True, check=False
        )

    def _output_of(self, command: list[str]) -> str:
        run = self._run(command)
        if run.returncode != 0:
            sys.exit(f"{run.stderr}{command[0]} failed")
        return run.stdout

    def _read_unit(self, command: list[str]) -> Unit:
        # The command is bash, build_defs/compile_device.sh, and then that script's settings.
        settings = dict(word.split("=", 1) for word in command[2 : command.index("--")])
        source, output, rewriter = settings["source"], settings["object"], settings["rewriter"]
        text = self._output_of([*command[:2], "preprocess=true", *command[2:]])
        tools = [self.directory / command[1], self.directory / rewriter, SWITCH]
        inputs = [text, *command, *map(file_digest, tools)]
        digest = hashlib.sha256("\n".join(inputs).encode()).hexdigest()
        return Unit(source, output, command, digest, live_lines(text))

    @staticmethod
    def _within(unit: Unit, mutants: list[Mutant]) -> list[Mutant]:
        return [mutant for mutant in mutants if mutant.line in unit.lines.get(mutant.path, ())]

    def _compile(self, unit: Unit, mutants: list[Mutant]) -> Path:
        """Leaves out the mutants that do not compile, and lists them beside the object."""
        wanted = self._within(unit, mutants)
        key = hashlib.sha256(f"{unit.digest}{wanted}".encode()).hexdigest()[:16]
        work = self.folder / "objects" / f"{Path(unit.source).stem}-{key}"
        output = work / "mutated.o"
        if output.with_suffix(".json").exists():
            return output
        print(f"Compiling {unit.source} with {len(wanted)} mutants", flush=True)
        # Of two values for a setting, the later one counts.
        command, end = list(unit.command), unit.command.index("--")
        command[end:end] = [f"source={work}/kernelgate/{unit.source}", f"object={output}"]
        # A switch in the size of an array would otherwise compile.
        command += ["-iquote", str(work), "-include", str(SWITCH), "-Wno-error", "-Werror=vla"]
        valid = set(wanted)
        while True:
            for path in {unit.source, *(mutant.path for mutant in wanted)}:
                copy = work / "kernelgate" / path
                copy.parent.mkdir(parents=True, exist_ok=True)
                own = [mutant for mutant in valid if mutant.path == path]
                copy.write_text(with_switches((ROOT / path).read_text(), own))
            run = self._run(command)
            if run.returncode == 0:
                break
            wrong = blamed(run.stderr, valid)
            if not wrong:
                sys.exit(f"{run.stderr}{unit.source} does not compile, and no mutant is the cause")
            valid -= wrong
        invalid = [mutant.number for mutant in wanted if mutant not in valid]
        output.with_suffix(".json").write_text(json.dumps(invalid))
        return output

    def _link(self, objects: dict[str, str]) -> Path:
        (link,) = self._actions("CppLink", PROFILER)
        files = {f"@{file['execPath']}": file["arguments"] for file in link.get("paramFiles", [])}
        command = [word for each in link["arguments"] for word in files.get(each, [each])]
        if missing := objects.keys() - set(command):
            sys.exit(f"the profiler's link does not name {min(missing)}")
        compile_trace = self._actions("CppCompile", TRACE)[0]["arguments"]
        output = command.index("-o") + 1
        original, profiler = self.directory / command[output], self.folder / "profiler"
        command[output : output + 1] = [str(profiler), compile_trace[compile_trace.index("-o") + 1]]
        # The program finds its shared libraries by paths that start from the original's folder.
        origin = str(original.resolve().parent)
        self._output_of([objects.get(word, word).replace("$ORIGIN", origin) for word in command])
        return profiler
