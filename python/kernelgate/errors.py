"""The two ways in which a check fails."""

from __future__ import annotations

import enum

EXIT_WRONG = 1
EXIT_COULD_NOT_JUDGE = 2


class Status(enum.IntEnum):
    """CaseResult.Status of results.proto."""

    OK = 1
    WRONG = 2
    ERROR = 3
    UNSUPPORTED = 4
    BAD_ENVIRONMENT = 5


class WrongResult(AssertionError):
    """The op's output is wrong, or the op breaks a rule, as by writing to an input."""


class CouldNotJudge(Exception):
    """The test has a mistake, or the machine cannot run it."""

    def __init__(self, message: str, status: Status = Status.ERROR) -> None:
        super().__init__(message)
        self.status = status
