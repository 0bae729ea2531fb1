"""Runs pytest as a measuring program, which lists or measures the timed cases."""

from __future__ import annotations

import argparse
import ast
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from kernelgate.errors import EXIT_COULD_NOT_JUDGE, EXIT_WRONG, CouldNotJudge, Status
from kernelgate.imports import check_imports
from kernelgate.preloading import Preloader
from kernelgate.pytest_run import PytestRun

if TYPE_CHECKING:
    from kernelgate.binding import Core


def _outcome(report: pytest.TestReport, error: BaseException | None) -> tuple[Status, str]:
    if report.skipped:
        reason = getattr(report, "wasxfail", None)
        return Status.UNSUPPORTED, f"skipped: {error if reason is None else 'xfail ' + reason}"
    if isinstance(error, CouldNotJudge):
        return error.status, str(error)
    if isinstance(error, AssertionError):
        return Status.WRONG, str(error) or "an assertion of the test failed"
    return Status.ERROR, f"{type(error).__name__}: {error}" if error else str(report.longrepr)


class Measurement(PytestRun):
    """A pytest plugin that lists or measures the timed cases, and runs no other test."""

    def __init__(self, flags: argparse.Namespace, preloader: Preloader | None) -> None:
        super().__init__(flags, preloader)
        self._ids: dict[pytest.Item, str] = {}
        self._outcomes: dict[pytest.Item, tuple[Status, str]] = {}
        # These are the ops of skipped files, with the reasons.
        self._skipped: dict[str, str] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Module) and isinstance(report.longrepr, tuple):
            from kernelgate.naming import ops_in_source

            ops = ops_in_source(ast.parse(collector.path.read_bytes()))
            self._skipped |= dict.fromkeys(ops, str(report.longrepr[2]))
        return report

    def _select(self, session: pytest.Session) -> Core:
        from kernelgate.naming import name_case
        from kernelgate.plugin import takes_fixture

        flags = self._flags
        core = self._open(session)
        items: dict[str, pytest.Item] = {}
        for item in session.items:
            if not takes_fixture(item):
                continue
            if not (name := name_case(item)).timed:
                continue
            if (first := items.setdefault(name.id, item)) is not item:
                raise CouldNotJudge(
                    f"{first.nodeid} and {item.nodeid} are both the case {name.id}; "
                    "rename one, or give it another op with mark.kernelgate"
                )
            if not flags.suite:
                core.call("add_case", name.op, name.id)
            self._skipped.pop(name.op, None)
        if not items:
            raise CouldNotJudge("no test has a case to time: none takes the fixture kernelgate")
        if flags.suite and flags.measure:
            raise CouldNotJudge(f"unknown suite '{flags.suite[0]}': no test is in a suite")
        if not flags.suite:
            # Such an op stays in the plan, so that the gate misses the cases that have baselines.
            for op in self._skipped:
                core.call("add_case", op, op)
            core.require("select", "\n".join(flags.op), "\n".join(flags.case), flags.cases_file)
        self._ids = {item: id for id, item in items.items() if core.call("is_selected", id)}
        return core

    def _measure(self, session: pytest.Session, core: Core) -> int:
        from kernelgate.plugin import open_session, selects_some

        core.require("begin_results", self._flags.measure, not selects_some(session.config))
        for op, reason in self._skipped.items():
            if core.call("is_selected", op):
                core.call("begin_case", op)
                core.call("end_case", Status.UNSUPPORTED, reason)
        items = list(self._ids)
        for item, following in zip(items, [*items[1:], None]):
            core.call("begin_case", self._ids[item])
            # The test's other fixtures may be set up before ours.
            open_session(session.config).begin_test()
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            core.call("end_case", *self._outcomes.get(item, (Status.OK, "")))
        # A test may import its op only when it runs.
        check_imports(session.config.rootpath, [item.path for item in items])
        core.require("end_results")
        statuses = {status for status, _ in self._outcomes.values()} - {Status.UNSUPPORTED}
        return EXIT_WRONG if Status.WRONG in statuses else EXIT_COULD_NOT_JUDGE if statuses else 0

    def _run(self, session: pytest.Session) -> int:
        core = self._select(session)
        if not self._flags.plan:
            return self._measure(session, core)
        core.require("write_plan", self._flags.plan)
        return 0

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not report.passed:
            error = call.excinfo.value if call.excinfo else None
            self._outcomes.setdefault(item, _outcome(report, error))
        return report
