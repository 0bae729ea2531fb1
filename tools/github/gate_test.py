#!/usr/bin/env python3
"""Tests the job's script, with a stand-in for kernelgate."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

STAND_IN = """#!/bin/sh
if [ "$1" = report ]; then echo "rendered as $4"; exit "$RENDER_STATUS"; fi
echo "$*"
if [ "$REPORTS" = True ]; then echo '{}' >"$3/report.json"; fi
exit "$STATUS"
"""


class GateTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def gate(self, status: int, reports: bool = True, render: int = 0) -> tuple[int, str, str]:
        """The exit status, the job summary and the output, with no token at hand."""
        program, summary = self.folder / "kernelgate", self.folder / "summary"
        program.write_text(STAND_IN)
        program.chmod(0o755)
        summary.write_text("")
        result = subprocess.run(
            [os.path.abspath("tools/github/gate"), ".", "--base", "origin/main"],
            cwd=self.folder,
            env={
                "PATH": os.environ["PATH"],
                "KERNELGATE": str(program),
                "GITHUB_STEP_SUMMARY": str(summary),
                "STATUS": str(status),
                "REPORTS": str(reports),
                "RENDER_STATUS": str(render),
            },
            capture_output=True,
            text=True,
            check=False,
        )
        return result.returncode, summary.read_text(), result.stdout

    def test_the_verdict_and_the_summary_need_no_permission(self) -> None:
        output = "pr --out . --base origin/main\nrendered as annotations\n"
        for status in (0, 1, 2):
            self.assertEqual(self.gate(status), (status, "rendered as job-summary\n", output))

    def test_a_failure_to_render_does_not_change_the_verdict(self) -> None:
        self.assertEqual(self.gate(1, render=2)[0], 1)

    def test_no_report_is_neither_a_pass_nor_the_last_runs_verdict(self) -> None:
        self.gate(0)
        for status in (0, 1):
            code, summary, _ = self.gate(status, reports=False)
            self.assertEqual(code, 2)
            self.assertIn("COULD NOT JUDGE", summary)


if __name__ == "__main__":
    unittest.main()
