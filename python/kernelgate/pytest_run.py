"""Runs pytest for a gate, with a loop over the tests that takes the place of its own."""

from __future__ import annotations

import abc
import argparse
import functools
import gc
import traceback
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from kernelgate.errors import EXIT_COULD_NOT_JUDGE, CouldNotJudge
from kernelgate.imports import check_imports
from kernelgate.preloading import Preloader

if TYPE_CHECKING:
    from kernelgate.binding import Core


class PytestRun(abc.ABC):
    def __init__(self, flags: argparse.Namespace, preloader: Preloader | None) -> None:
        self._flags = flags
        self._preloader = preloader
        self._exit_code = EXIT_COULD_NOT_JUDGE

    @abc.abstractmethod
    def _run(self, session: pytest.Session) -> int:
        """Gets the collected tests, and returns the exit code."""

    def run(self, paths: list[str]) -> int:
        options = ["-p", "kernelgate.plugin", "-q", "--tb=short", "--disable-warnings"]
        try:
            pytest.main([*options, *self._flags.pytest_flag, *paths], plugins=[self])
        except Exception:  # noqa: BLE001
            # Python's own exit code would mean a wrong result.
            traceback.print_exc()
            return EXIT_COULD_NOT_JUDGE
        return self._exit_code

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        from kernelgate import plugin

        config.stash[plugin.MEASURING] = True
        config.stash[plugin.TAG] = self._flags.tag
        # The project's settings must not spread the cases over processes, leave some out, slow
        # them down, or overwrite the reports of the real test run.
        overrides = {"numprocesses": 0, "dist": "no", "maxfail": 0, "lf": False, "stepwise": False}
        overrides |= {"no_cov": True, "xmlpath": None, "usepdb": False, "cacheclear": False}
        vars(config.option).update(overrides)
        return (yield)

    def _open(self, session: pytest.Session) -> Core:
        from kernelgate.plugin import open_session

        check_imports(session.config.rootpath, [item.path for item in session.items])
        core = open_session(session.config).core
        if self._preloader is not None:
            self._preloader.finish(open_session(session.config).device.backend == "cpu")
        if (wanted := self._flags.device) not in (None, key := core.call("device_key")):
            raise CouldNotJudge(f"wrong device: {wanted} was asked for, but this is {key}")
        return core

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        # If a file could not be collected, pytest says why.
        if session.testsfailed:
            return True
        try:
            self._exit_code = self._run(session)
        except CouldNotJudge as error:
            session.config.add_cleanup(functools.partial(print, f"kernelgate: {error}"))
        # pytest and Python each collect garbage as they end, while others wait for the device.
        gc.freeze()
        return True
