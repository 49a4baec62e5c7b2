"""A pytest plugin: with --cudaledger, a test that leaves a CUDA resource behind fails at its teardown."""

from __future__ import annotations

import gc
from collections.abc import Generator
from typing import Any

import pytest

import cudaledger

# An old-style wrapper, which every pytest since 6 can run.
_wrapper = pytest.hookimpl(hookwrapper=True)


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "fail each test that leaves a CUDA resource behind"
    parser.getgroup("cudaledger").addoption("--cudaledger", action="store_true", help=text)
    parser.addini("cudaledger", text, type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cudaledger_skip: do not check this test for CUDA leaks")
    if config.getoption("cudaledger") or config.getini("cudaledger"):
        config.pluginmanager.register(LeakCheck())


class LeakCheck:
    def __init__(self) -> None:
        self._start = 0
        self._has_failed = False
        self._doubt = ""

    @_wrapper
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._start = cudaledger.checkpoint(item.nodeid)
        self._has_failed = False
        yield

    @_wrapper
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Any, None]:
        """Leave out what outlasts the test. pytest sets such fixtures up before the test's own."""
        yield
        if request.scope != "function":
            self._start = cudaledger.checkpoint()

    @_wrapper
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # An exception keeps the test's variables alive, and has cut its clean-up short.
        self._has_failed |= not report.passed
        if report.when != "teardown" or self._has_failed or item.get_closest_marker("cudaledger_skip"):
            return
        alive = cudaledger.alive_since(self._start)
        if alive.handles:
            _drop_references(item)
            alive = cudaledger.alive_since(self._start)
        if alive.handles:
            report.outcome = "failed"
            resources = f"{alive.handles} CUDA resource{'' if alive.handles == 1 else 's'}"
            report.longrepr = f"cudaledger: this test left {resources} behind.\n\n{alive.text}"
        elif not alive.known:
            # On the report, so that it comes back from a worker of pytest-xdist.
            report.cudaledger_doubt = alive.text.strip()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._doubt = self._doubt or getattr(report, "cudaledger_doubt", "")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not cudaledger.active():
            advice = "Run the tests with `cudaledger run -- pytest`."
            terminalreporter.write_line(f"cudaledger: the leak check is inactive. {advice}", yellow=True)
        elif self._doubt:
            terminalreporter.write_line(f"cudaledger: the leak check may miss leaks. {self._doubt}", yellow=True)


def _drop_references(item: pytest.Item) -> None:
    """Let go of what pytest still holds of a finished test, so that objects can release their handles."""
    arguments = getattr(item, "funcargs", None) or {}
    for name in arguments:
        arguments[name] = None
    instance = getattr(item, "_instance", None) or getattr(getattr(item, "_obj", None), "__self__", None)
    # A unittest.TestCase has attributes of its own, and pytest has dropped it by now.
    if instance is not None and not hasattr(instance, "doCleanups"):
        getattr(instance, "__dict__", {}).clear()
    gc.collect()
