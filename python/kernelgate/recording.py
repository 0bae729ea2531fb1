"""Runs pytest to record what every case checks, timed or not."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Generator
from pathlib import Path

import pytest

from kernelgate.errors import CouldNotJudge
from kernelgate.preloading import Preloader
from kernelgate.pytest_run import PytestRun

# perf_gates/checks/record.h has the same.
CHECKS_VERSION = 1
# A change of the project's own seed takes no check away.
SEED = 1


class Recording(PytestRun):
    def __init__(self, flags: argparse.Namespace, preloader: Preloader | None) -> None:
        super().__init__(flags, preloader)
        self._unchecked: set[pytest.Item] = set()
        self._errors: dict[pytest.Item, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.option.kernelgate_seed = SEED

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        # A file may draw its weights as it is imported.
        if isinstance(collector, pytest.Module):
            from kernelgate.session import seed_generators

            seed_generators(SEED)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # What a test asserts of the op after check() may fail, as the op was not called. But one
        # that is skipped, or that expects a failure, checks nothing.
        error = call.excinfo.value if call.excinfo else None
        is_error = isinstance(error, Exception)
        if report.skipped or hasattr(report, "wasxfail") or (report.failed and not is_error):
            self._unchecked.add(item)
        elif is_error:
            self._errors.setdefault(item, f"{type(error).__name__}: {error}")
        return report

    def _run(self, session: pytest.Session) -> int:
        from kernelgate import plugin
        from kernelgate.checks import Recorded
        from kernelgate.naming import name_case

        config, flags = session.config, self._flags
        key = self._open(session).call("device_key")
        like = json.loads(Path(flags.like).read_text())["devices"][0]["cases"] if flags.like else []
        earlier = {each["id"]: each for each in like}
        names = {item: name_case(item) for item in session.items if plugin.takes_fixture(item)}
        items = [item for item, name in names.items() if not flags.op or name.op in flags.op]
        cases = {}
        for item, following in zip(items, [*items[1:], None]):
            name = names[item]
            # Only timed cases must differ in their ids.
            case_id = item.nodeid if name.id in cases else name.id
            recorded = item.stash[plugin.RECORDED] = Recorded(earlier.get(case_id, {}))
            plugin.open_session(config).begin_test()
            config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if item in self._unchecked or not (recorded.own or item in self._errors):
                continue
            record = recorded.own or {"unsupported": self._errors[item]}
            files = [item.path, *record.get("files", [])]
            cases[case_id] = {
                **record,
                "id": case_id,
                "uses": ["TESTED_ON_GPU", *(["TIMED"] if name.timed else [])],
                "hot": name.hot,
                "files": [os.path.relpath(each, config.invocation_params.dir) for each in files],
            }
        device = {"key": key, "cases": list(cases.values())}
        try:
            Path(flags.checks).write_text(
                json.dumps({"kernelgate_checks_version": CHECKS_VERSION, "devices": [device]})
            )
        except OSError as error:
            raise CouldNotJudge(f"cannot write {flags.checks}: {error.strerror}") from error
        return 0
