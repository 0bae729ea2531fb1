#!/usr/bin/env python3
"""Tests the commenter against a mock on loopback."""

from __future__ import annotations

import contextlib
import io
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import comment
from mock_github import BOT, TOKEN, MockGitHub, Reply, failure

MARKER = "<!-- kernelgate:gate -->\n"


class CommentTest(unittest.TestCase):
    def setUp(self) -> None:
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.github = stack.enter_context(contextlib.closing(MockGitHub()))
        self.report = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "report.md"
        self.report.write_text("first verdict")
        self.waits: list[float] = []
        stack.enter_context(mock.patch("time.sleep", self.waits.append))
        # With no proxy setting left, requests go to the mock and nowhere else.
        stack.enter_context(mock.patch.dict(os.environ, {"GITHUB_TOKEN": TOKEN}, clear=True))
        self.output = io.StringIO()
        stack.enter_context(contextlib.redirect_stdout(self.output))
        stack.enter_context(contextlib.redirect_stderr(self.output))

    def post(self, *extra: str) -> int:
        where = ["--api-url", self.github.url, "--repository", "owner/project"]
        what = ["--head", "fork:topic", "--commit", "abc123", str(self.report)]
        return comment.main([*where, *what, *extra])

    def bodies(self) -> list[str]:
        return [entry["body"] for entry in self.github.comments]

    def test_one_comment_is_updated_in_place(self) -> None:
        self.assertEqual(self.post(), 0)
        self.report.write_text("second verdict, 行列", encoding="utf-8")
        self.assertEqual(self.post(), 0)
        self.assertEqual(self.bodies(), [MARKER + "Reported for abc123.\n\nsecond verdict, 行列"])

    def test_each_key_has_its_own_comment(self) -> None:
        for key in ("gpu", "gpu2", "gpu"):
            self.post("--key", key)
        self.assertEqual(len(self.bodies()), 2)

    def test_finds_its_comment_on_a_later_page_and_leaves_lookalikes_alone(self) -> None:
        for login in ["someone", None] * 125:
            self.github.add_comment(login, MARKER + "forged")
        self.github.add_comment(BOT, "another tool quotes " + MARKER)
        before = self.bodies()
        self.github.add_comment(BOT, MARKER + "old")
        self.assertEqual(self.post(), 0)
        self.assertEqual(self.bodies()[:-1], before)
        self.assertIn("first verdict", self.bodies()[-1])

    def test_a_forks_403_is_only_a_warning(self) -> None:
        self.github.read_only = True
        self.assertEqual(self.post(), 0)
        self.assertRegex(self.output.getvalue(), r"^::warning .*403.* in the job summary")
        self.assertEqual(self.waits, [])
        self.assertEqual(self.report.read_text(), "first verdict")

    def test_a_run_of_an_older_commit_does_not_overwrite_a_newer_one(self) -> None:
        self.github.pulls[0]["head"]["sha"] = "def456"
        self.assertEqual(self.post(), 0)
        self.assertEqual(self.github.requests, ["GET"])

    def test_a_missing_report_replaces_an_earlier_verdict(self) -> None:
        self.post()
        self.report.unlink()
        self.assertEqual(self.post(), 0)
        self.assertEqual(["COULD NOT JUDGE" in body for body in self.bodies()], [True])

    def test_a_linked_report_is_not_read(self) -> None:
        self.report.symlink_to(self.report.rename(self.report.with_name("private")))
        self.post()
        self.assertNotIn("first verdict", self.bodies()[0])

    def test_only_a_report_that_is_too_long_is_cut(self) -> None:
        self.report.write_text("x" * 64000)
        self.post("--run-url", self.github.url + "/owner/project/actions/runs/1")
        self.assertTrue(self.bodies()[0].endswith("\n" + "x" * 64000))
        for text in (b"x", "行".encode(), b"\xff"):
            self.report.write_bytes(text * 100_000)
            self.assertEqual(self.post(), 0)
            self.assertTrue(self.bodies()[0].endswith("(cut short for size)\n"))

    def test_a_comment_deleted_meanwhile_is_made_again(self) -> None:
        self.post()
        self.github.instead["PATCH"] = [failure(404, "Not Found")]
        self.assertEqual(self.post(), 0)
        self.assertEqual(self.github.requests[-2:], ["PATCH", "POST"])

    def test_waits_as_long_as_a_rate_limit_asks(self) -> None:
        used_up = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1100"}
        self.github.instead["POST"] = [
            failure(429, "Too many requests", {"retry-after": "30"}),
            failure(403, "API rate limit exceeded", used_up),
            failure(403, "You have exceeded a secondary rate limit"),
        ]
        with mock.patch("time.time", return_value=1000):
            self.assertEqual(self.post(), 0)
        self.assertEqual(self.waits, [30 + 2, 100 + 4, 60 + 8])
        self.assertEqual(len(self.bodies()), 1)

    def test_does_not_wait_an_hour(self) -> None:
        self.github.instead["GET"] = [failure(403, "rate limit", {"retry-after": "3600"})]
        self.assertEqual((self.post(), self.waits), (1, []))

    def test_a_lost_reply_does_not_make_a_second_comment(self) -> None:
        self.github.afterwards["POST"] = [Reply(502, "<html>Bad Gateway</html>")]
        self.assertEqual(self.post(), 0)
        self.assertEqual(len(self.bodies()), 1)

    def test_gives_up_on_an_outage(self) -> None:
        self.github.instead["GET"] = [failure(503, "down\n::notice::x")] * 10
        self.assertEqual((self.post(), len(self.github.requests)), (1, 4))
        self.assertRegex(self.output.getvalue(), r"^::error [^\n]*503: down[^\n]*\n$")

    def test_a_bad_token_is_an_error_that_does_not_show_it(self) -> None:
        os.environ["GITHUB_TOKEN"] = "expired-token"
        self.assertEqual((self.post(), self.waits), (1, []))
        self.assertIn("401: Bad credentials", self.output.getvalue())
        self.assertNotIn("expired-token", self.output.getvalue())

    def test_follows_a_redirect_within_the_api(self) -> None:
        moved = {"Location": self.github.url + "/repositories/42/issues/7/comments"}
        self.github.instead["POST"] = [failure(307, "Moved", moved)]
        self.assertEqual((self.post(), len(self.bodies())), (0, 1))

    def test_the_token_goes_to_no_other_server(self) -> None:
        with contextlib.closing(MockGitHub()) as other:
            self.github.instead["GET"] = [
                failure(302, "Found", {"Location": other.url + "/"}),
                Reply(200, [], {"Link": f'<{other.url}/>; rel="next"'}),
            ]
            self.assertEqual((self.post(), self.post(), other.requests), (1, 1, []))

    def test_bad_usage_names_the_cause(self) -> None:
        with self.assertRaises(SystemExit):
            self.post("--repository", "project")
        self.assertIn("'project' is not OWNER/NAME", self.output.getvalue())
        del os.environ["GITHUB_TOKEN"]
        with self.assertRaises(SystemExit):
            self.post()
        self.assertIn("GITHUB_TOKEN is not set", self.output.getvalue())


if __name__ == "__main__":
    unittest.main()
