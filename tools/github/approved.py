#!/usr/bin/env python3
"""Exits with 0 if the GitHub event in the given file approves a pull request's thresholds."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

LABEL = "perf-approved"


def approves(event: dict[str, Any]) -> bool:
    # The act of labelling counts, not the label, which would outlast the commit that was reviewed.
    if event.get("action") != "labeled" or event["label"]["name"] != LABEL:
        return False
    pull = event["pull_request"]
    # A deleted fork has no repository.
    own_branch = (pull["head"]["repo"] or {}).get("id") == pull["base"]["repo"]["id"]
    # Triage rights let a fork's author label, and an app may label on the author's word.
    by_author = event["sender"]["id"] == pull["user"]["id"]
    return event["sender"]["type"] == "User" and (own_branch or not by_author)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} EVENT_FILE")
    sys.exit(0 if approves(json.loads(Path(sys.argv[1]).read_bytes())) else 1)
