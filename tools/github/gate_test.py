#!/usr/bin/env python3
"""Tests the job's script and the fleet workflow's steps, with a stand-in for kernelgate."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

STAND_IN = """#!/bin/sh
if [ "$1" = report ]; then echo "rendered as $4"; exit "$RENDER_STATUS"; fi
echo "$*"
if [ "$REPORTS" = True ]; then echo '{}' >"$3/report.json"; fi
exit "$STATUS"
"""

AUTHOR, MAINTAINER = {"id": 1, "type": "User"}, {"id": 2, "type": "User"}
APP = {"id": 3, "type": "Bot"}
UPSTREAM, FORK = {"id": 10}, {"id": 11}


class GateTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.event = self.folder / "event.json"
        self.event.write_text('{"action": "opened"}')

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
                "GITHUB_EVENT_NAME": "pull_request",
                "GITHUB_EVENT_PATH": str(self.event),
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

    def approved(self, action: str, label: str, sender: object, head: object = FORK) -> bool:
        """Whether this event approves a pull request that bears the label."""
        pull = {
            "user": AUTHOR,
            "labels": [{"name": "perf-approved"}],
            "head": {"repo": head},
            "base": {"repo": UPSTREAM},
        }
        event = {"action": action, "label": {"name": label}, "sender": sender, "pull_request": pull}
        self.event.write_text(json.dumps(event))
        approved = "--approve-thresholds" in self.gate(0)[2]
        self.assertEqual("--approve-thresholds" in self.fleet_job(), approved)
        return approved

    def fleet_job(self) -> str:
        """The arguments with which the fleet's workflow measures."""
        workflow = Path("examples/fleet/perf-fleet.yml").read_text()
        self.assertIn("types: [opened, synchronize, reopened, labeled]", workflow)
        self.assertIn("approved: ${{ steps.approval.outputs.approved }}", workflow)
        self.assertIn("APPROVED: ${{ needs.build.outputs.approved }}", workflow)

        def step(name: str, folder: Path, **variables: str) -> str:
            script = re.findall(rf"(?s)name: {name}\n.*?run: \|\n((?: {{10}}[^\n]*\n)+)", workflow)
            command = ["bash", "-e", "-c", textwrap.dedent(script[0])]
            environment = {"PATH": os.environ["PATH"], **variables}
            return subprocess.check_output(command, cwd=folder, env=environment, text=True)

        outputs = self.folder / "outputs"
        outputs.write_text("")
        event = str(self.event)
        step("Look for approval", Path(), GITHUB_EVENT_PATH=event, GITHUB_OUTPUT=str(outputs))
        pack = "mkdir -p jobs && cp kernelgate jobs && tar -cf jobs.tar jobs"
        subprocess.check_call(pack, shell=True, cwd=self.folder)
        approved = outputs.read_text().strip().removeprefix("approved=")
        return step("Measure", self.folder, JOB="1", STATUS="0", APPROVED=approved)

    def test_a_maintainers_label_approves_only_the_commit_that_it_was_put_on(self) -> None:
        self.assertTrue(self.approved("labeled", "perf-approved", MAINTAINER))
        self.assertFalse(self.approved("synchronize", "perf-approved", MAINTAINER))
        self.assertFalse(self.approved("reopened", "perf-approved", MAINTAINER))
        self.assertFalse(self.approved("labeled", "bug", MAINTAINER))

    def test_neither_a_forks_author_nor_an_app_can_approve(self) -> None:
        self.assertFalse(self.approved("labeled", "perf-approved", AUTHOR))
        self.assertFalse(self.approved("labeled", "perf-approved", AUTHOR, head=None))
        self.assertFalse(self.approved("labeled", "perf-approved", APP))
        self.assertTrue(self.approved("labeled", "perf-approved", AUTHOR, head=UPSTREAM))

    def test_an_unreadable_event_approves_nothing(self) -> None:
        self.event.write_text('{"action": "labeled"')
        self.assertEqual(
            self.gate(1)[2], "pr --out . --base origin/main\nrendered as annotations\n"
        )


if __name__ == "__main__":
    unittest.main()
