"""Plants edits in a scratch clone, and asks the gate about them."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# See perf_gates/proto/report.proto.
Report = dict[str, Any]


@dataclass(frozen=True)
class Edit:
    op: str
    path: str
    old: str
    new: str
    cases: str = "*"
    # More pairs of old and new text, in the same file.
    also: tuple[tuple[str, str], ...] = ()

    def applied_to(self, text: str) -> str:
        for old, new in ((self.old, self.new), *self.also):
            if text.count(old) != 1:
                sys.exit(f"{self.path} does not hold '{old}' exactly once")
            text = text.replace(old, new)
        return text


@contextmanager
def scratch_clone() -> Iterator[Path]:
    """A clone of HEAD with this tree's Bazel settings."""
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch) / "planted"
        subprocess.check_call(["git", "clone", "--quiet", ROOT, clone])
        if (ROOT / "user.bazelrc").exists():
            shutil.copy(ROOT / "user.bazelrc", clone)
        try:
            yield clone
        finally:
            subprocess.call(["tools/bazel", "clean", "--expunge"], cwd=clone)


@contextmanager
def planted(clone: Path, edit: Edit) -> Iterator[None]:
    source = clone / edit.path
    text = source.read_text()
    source.write_text(edit.applied_to(text))
    try:
        yield
    finally:
        source.write_text(text)


def judge(
    kernelgate: Path, path: Path, *arguments: str | Path, environment: dict[str, str] | None = None
) -> Report:
    """Runs a command of the gate, whatever its verdict, and leaves the report at `path`."""
    path.unlink(missing_ok=True)
    command = [kernelgate, *arguments, f"--json={path}"]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if not path.exists():
        sys.exit(result.stdout + result.stderr)
    report: Report = json.loads(path.read_text())
    return report


def cases_with(report: Report, verdict: str) -> list[dict[str, Any]]:
    return [case for case in report["cases"] if case.get("verdict", "ERROR") == verdict]
