#!/usr/bin/env python3
"""Keeps one comment on a pull request up to date with a gate's Markdown report.

The token is read from GITHUB_TOKEN. Exits 0 if the comment is up to date, or is not wanted or not
allowed; 1 if GitHub could not be made to take it; 2 for bad usage.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from github_api import Api, ApiError

MAX_COMMENT_BYTES = 65536  # GitHub counts characters, and none is shorter than a byte
_ATTEMPTS = 4
_LONGEST_WAIT_SECONDS = 300
_NO_REPORT = "### kernelgate: COULD NOT JUDGE\n\nThe job ended without a report.\n"
_CUT_SHORT = "\n\n(cut short for size)\n"


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise argparse.ArgumentTypeError(f"{value!r} is not {what}")
        return value

    return check


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("report", type=Path, help="Markdown; if the file is missing, the comment says so")
    add("--api-url", required=True, type=_matching(r"https?://\S+", "an HTTP address"))
    add("--repository", required=True, type=_matching(r"[\w.-]+/[\w.-]+", "OWNER/NAME"))
    add("--head", required=True, type=_matching(r"[^:]+:.+", "OWNER:BRANCH"), help="OWNER:BRANCH")
    add("--commit", required=True, help="the full hash of the head commit that was gated")
    add("--run-url", help="the job's page, to link to")
    add("--key", default="gate", type=_matching(r"\w+", "a word"), help="one comment for each")
    add("--author", default="github-actions[bot]", help="the login that the token posts as")
    arguments = parser.parse_args(argv)
    if not re.fullmatch(r"[!-~]+", os.environ.get("GITHUB_TOKEN", "")):
        parser.error("GITHUB_TOKEN is not set to a token")
    return arguments


def _comment_body(marker: str, arguments: argparse.Namespace) -> str:
    # This goes first, where a report that a pull request has tampered with cannot hide it.
    link = f" in [this run]({arguments.run_url})" if arguments.run_url else ""
    start = f"{marker}\nReported for {arguments.commit}{link}.\n\n"
    report = ""
    # The report comes from the pull request, and a link could publish any file of this machine.
    if arguments.report.is_file() and not arguments.report.is_symlink():
        with arguments.report.open("rb") as file:
            report = file.read(MAX_COMMENT_BYTES).decode(errors="replace")
    body = (start + (report if report.strip() else _NO_REPORT)).encode()
    if len(body) <= MAX_COMMENT_BYTES:
        return body.decode()
    return body[: MAX_COMMENT_BYTES - len(_CUT_SHORT)].decode(errors="ignore") + _CUT_SHORT


def _update_or_create(api: Api, issues: str, number: int, author: str, body: str) -> str:
    marker = body.partition("\n")[0]
    for comment in api.items(f"{issues}/{number}/comments"):
        # Anyone can write the marker, and a deleted account leaves a null user.
        ours = (comment.get("user") or {}).get("login") == author
        if not ours or not (comment.get("body") or "").startswith(marker):
            continue
        try:
            api.send("PATCH", f"{issues}/comments/{comment['id']}", {"body": body})
        except ApiError as error:
            if error.status != 404:  # deleted since it was listed
                raise
        else:
            return f"updated the comment on pull request {number}"
    api.send("POST", f"{issues}/{number}/comments", {"body": body})
    return f"commented on pull request {number}"


def _publish(api: Api, arguments: argparse.Namespace) -> None:
    repository = f"repos/{arguments.repository}"
    # The number is looked up, because one that a fork's job handed over could be any other's.
    pulls = api.items(f"{repository}/pulls", state="open", head=arguments.head)
    numbers = [pull["number"] for pull in pulls if pull["head"]["sha"] == arguments.commit]
    if not numbers:
        print("no open pull request is at this commit any more, so there is nothing to update")
    body = _comment_body(f"<!-- kernelgate:{arguments.key} -->", arguments)
    for number in numbers:
        print(_update_or_create(api, f"{repository}/issues", number, arguments.author, body))


def _publish_with_retries(api: Api, arguments: argparse.Namespace) -> None:
    # Each attempt lists the comments again: a POST whose reply was lost may have made one.
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            _publish(api, arguments)
        except ApiError as error:
            wait = error.retry_after
            if wait is None or wait > _LONGEST_WAIT_SECONDS or attempt == _ATTEMPTS:
                raise
            time.sleep(wait + 2**attempt)
        else:
            return


def _annotate(level: str, message: str) -> None:
    print(f"::{level} title=kernelgate::{' '.join(message.split()).replace('%', '%25')}")


def main(argv: Sequence[str]) -> int:
    arguments = _parse_arguments(argv)
    try:
        _publish_with_retries(Api(arguments.api_url, os.environ["GITHUB_TOKEN"]), arguments)
    except ApiError as error:
        not_allowed = error.status == 403 and error.retry_after is None
        _annotate(
            "warning" if not_allowed else "error",
            f"could not comment: {error}. The verdict and the report are in the job summary.",
        )
        return 0 if not_allowed else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
