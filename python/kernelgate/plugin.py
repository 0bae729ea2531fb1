"""The pytest plugin. It imports PyTorch only when a test asks for the fixture."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from kernelgate.command import COMMAND
from kernelgate.errors import CouldNotJudge

if TYPE_CHECKING:
    from kernelgate.checks import Recorded
    from kernelgate.fixture import Fixture
    from kernelgate.session import Session

# The measuring program sets these.
MEASURING = pytest.StashKey[bool]()
TAG = pytest.StashKey[str]()
RECORDED: pytest.StashKey[Recorded] = pytest.StashKey()
_SESSION = pytest.StashKey["Session"]()
_FIXTURE = pytest.StashKey["Fixture"]()
_TERMINAL = pytest.StashKey[int]()
_CASE_PROPERTY = "kernelgate_case"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kernelgate")
    group.addoption(
        "--kernelgate",
        action="store_true",
        help="If the tests pass, gate their times against the stored thresholds",
    )
    group.addoption(
        "--kernelgate-flag",
        action="append",
        default=[],
        metavar="FLAG",
        help="A flag for that gate, as `kernelgate check` takes it; may be repeated",
    )
    group.addoption(
        "--kernelgate-device",
        default="",
        metavar="DEVICE",
        help="cpu, cuda or cuda:N (cuda, unless PyTorch was built for CPUs alone)",
    )
    group.addoption(
        "--kernelgate-seed", type=int, default=1, metavar="N", help="Of the random inputs (1)"
    )
    group.addoption(
        "--kernelgate-timeout",
        type=float,
        default=60,
        metavar="SECONDS",
        help="How long until a kernel counts as hung (60); a first call gets 30 times as long",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "kernelgate(op, timed, hot): names a test's op, and says how to time its cases"
    )
    # Nothing captures standard error now.
    terminal = config.stash[_TERMINAL] = os.dup(2)
    config.add_cleanup(lambda: os.close(terminal))
    is_main_process = MEASURING not in config.stash and not hasattr(config, "workerinput")
    if config.option.kernelgate and is_main_process:
        config.pluginmanager.register(_Gate(config))


def open_session(config: pytest.Config) -> Session:
    from kernelgate.devices import choose_device
    from kernelgate.session import Session

    if _SESSION not in config.stash:
        config.stash[_SESSION] = Session(
            choose_device(config.option.kernelgate_device),
            config.option.kernelgate_seed,
            config.option.kernelgate_timeout,
            config.stash[_TERMINAL],
            config.stash.get(TAG, ""),
        )
    return config.stash[_SESSION]


def takes_fixture(item: pytest.Item) -> bool:
    return "kernelgate" in getattr(item, "fixturenames", ())


@pytest.fixture
def kernelgate(request: pytest.FixtureRequest) -> Fixture:
    """Tests and gates one case of an op: see kernelgate.Fixture."""
    from kernelgate.fixture import Fixture
    from kernelgate.naming import name_case

    name = name_case(request.node)
    if name.timed:
        if not takes_fixture(request.node):
            raise CouldNotJudge(
                "a gate would not find this test, since it asks for the fixture kernelgate only "
                "as it runs; make that a parameter of the test, or of one of its fixtures"
            )
        request.node.user_properties.append((_CASE_PROPERTY, name.id))
    measuring, recording = MEASURING in request.config.stash, request.node.stash.get(RECORDED, None)
    fixture = Fixture(open_session(request.config), name, measuring, recording)
    request.node.stash[_FIXTURE] = fixture
    return fixture


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    __tracebackhide__ = True
    result = yield
    fixture = item.stash.get(_FIXTURE, None)
    if fixture is not None and not fixture.checked:
        raise CouldNotJudge("the test takes the fixture kernelgate, but never calls its check()")
    is_timed = MEASURING in item.config.stash and RECORDED not in item.stash
    if fixture is not None and is_timed and not fixture.measured:
        raise CouldNotJudge(
            "the test caught a failure of check(), so there is no time to judge; "
            "if it means to, give it mark.kernelgate(timed=False)"
        )
    return result


def selects_some(config: pytest.Config) -> bool:
    """Whether the command line leaves out some tests of the files that it names."""
    options = ("keyword", "markexpr", "deselect", "lf", "stepwise")
    return any(config.getoption(name, None) for name in options) or any(
        "::" in each for each in config.args
    )


class _Gate:
    """Runs `kernelgate check` on the same tests, which it starts in fresh processes."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._case_ids: list[str] = []
        self._failure = ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            properties = report.user_properties
            self._case_ids += [str(value) for key, value in properties if key == _CASE_PROPERTY]

    def _command(self) -> list[str]:
        config = self._config
        flags = list(config.option.kernelgate_flag)
        if selects_some(config):
            flags += ["--case=" + re.sub(r"[\\*?[]", r"\\\g<0>", each) for each in self._case_ids]
        words = [each for each in config.invocation_params.args if each != "--kernelgate"]
        # A word that is there twice is also a flag's value, and so stays in its place.
        paths = [each for each in words if each in config.args and words.count(each) == 1]
        others = [
            "--pytest-flag=" + each
            for each in words
            if each not in paths and not each.startswith("--kernelgate-flag=")
        ]
        program = [sys.executable, "-m", "kernelgate", *paths, *others]
        return [str(COMMAND), "check", *flags, "--", *program]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config = self._config
        if session.exitstatus != pytest.ExitCode.OK or config.option.collectonly:
            return
        if not self._case_ids:
            session.exitstatus, self._failure = 2, "no test has a case to time"
            return
        if _SESSION in config.stash:
            config.stash[_SESSION].device.release_cached_memory()
        folder = str(config.invocation_params.dir)
        environment = dict(os.environ)
        # `python -m pytest` imports from this folder first.
        if folder in sys.path:
            paths = [folder, *filter(None, [environment.get("PYTHONPATH")])]
            environment["PYTHONPATH"] = os.pathsep.join(paths)
        print("\n", flush=True)
        if code := subprocess.call(self._command(), cwd=folder, env=environment):
            session.exitstatus = code
            self._failure = "the gate failed" if code == 1 else "the gate could not judge"

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._failure:
            terminalreporter.write_sep("=", "kernelgate: " + self._failure, red=True, bold=True)
