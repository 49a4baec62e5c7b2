"""A pytest plugin: with --cudaledger, a test that leaves a CUDA resource behind fails at its teardown."""

from __future__ import annotations

import contextlib
import gc
import weakref
from collections.abc import Generator
from typing import Any

import pytest

import cudaledger
from cudaledger import _preload

# An old-style wrapper, which every pytest since 6 can run.
_wrapper = pytest.hookimpl(hookwrapper=True)


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "fail each test that leaves a CUDA resource behind"
    parser.getgroup("cudaledger").addoption("--cudaledger", action="store_true", help=text)
    parser.addini("cudaledger", text, type="bool", default=False)
    text = "the same, and also each test that leaves a tensor or an array behind"
    parser.getgroup("cudaledger").addoption("--cudaledger-tensors", action="store_true", help=text)
    parser.addini("cudaledger_tensors", text, type="bool", default=False)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start recording before any conftest.py can use CUDA, if the preload came with this module."""
    options = early_config.known_args_namespace
    names = ("cudaledger", "cudaledger_tensors")
    if cudaledger.active() or not any(getattr(options, name) or early_config.getini(name) for name in names):
        return
    if library := _preload.of_wheel():
        try:
            _preload.start_recording(library)
        except OSError as error:
            raise pytest.UsageError(f"cudaledger cannot record this process: {error}") from None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cudaledger_skip: do not check this test for CUDA leaks")
    tensors = bool(config.getoption("cudaledger_tensors") or config.getini("cudaledger_tensors"))
    if tensors or config.getoption("cudaledger") or config.getini("cudaledger"):
        config.pluginmanager.register(LeakCheck(tensors=tensors))


class LeakCheck:
    def __init__(self, *, tensors: bool = False) -> None:
        self._tensors = tensors
        self._test = _Test(0)
        self._doubt = ""

    @_wrapper
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._test = _Test(cudaledger.checkpoint(item.nodeid))
        yield

    @_wrapper
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Any, None]:
        """Leave out the time that goes to a fixture which outlasts the test."""
        if request.scope == "function":
            yield
            return
        with self._test.paused():
            yield

    @_wrapper
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._test.note_instance(getattr(item, "_testcase", None) or getattr(item, "instance", None))
        yield

    @_wrapper
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        test = self._test
        # An exception keeps the test's variables alive, and has cut its clean-up short.
        test.has_failed |= not report.passed
        if report.when != "teardown" or test.has_failed or item.get_closest_marker("cudaledger_skip"):
            return
        leaked, text = test.verdict(tensors=self._tensors)
        if leaked:
            test.drop_references(item)
            leaked, text = test.verdict(tensors=self._tensors)
        if leaked:
            report.outcome = "failed"
            report.longrepr = f"cudaledger: this test did not release what it made.\n\n{text}"
        elif text:
            # On the report, so that it comes back from a worker of pytest-xdist.
            report.cudaledger_doubt = text.strip()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._doubt = self._doubt or getattr(report, "cudaledger_doubt", "")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not cudaledger.active():
            advice = "Put `cudaledger run --` in front of this command."
            terminalreporter.write_line(f"cudaledger: the leak check is inactive. {advice}", yellow=True)
        elif self._doubt:
            terminalreporter.write_line(
                f"cudaledger: the leak check may miss leaks. {self._doubt}", yellow=True
            )


class _Test:
    """The stretches of time that are one test's own, and what pytest holds of it."""

    def __init__(self, start: int) -> None:
        self.has_failed = False
        self._moments = [start]  # Each stretch's start and end; the last has no end.
        self._pauses = 0
        self._instance: weakref.ref[Any] | None = None
        self._framework_names: set[str] = set()

    @contextlib.contextmanager
    def paused(self) -> Generator[None, None, None]:
        if self._pauses == 0:
            self._moments.append(cudaledger.checkpoint())
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if self._pauses == 0:
                self._moments.append(cudaledger.checkpoint())

    def verdict(self, *, tensors: bool) -> tuple[bool, str]:
        """Return whether it leaked; and what, or else why that is in doubt."""
        later = cudaledger.Alive(0, 0, True, 0, "")
        doubt = ""
        for number, moment in reversed(list(enumerate(self._moments))):
            since = cudaledger.alive_since(moment, tensors=tensors)
            if number % 2 == 0 and (since.handles > later.handles or since.reclaimed > later.reclaimed):
                return True, since.text
            doubt = doubt if since.known else since.text.strip().rpartition("\n")[2]
            later = since
        return False, doubt

    def note_instance(self, instance: Any) -> None:
        if hasattr(instance, "__dict__") and hasattr(instance, "__weakref__"):
            self._instance = weakref.ref(instance)
            # A unittest.TestCase has attributes of its own, and its setUp is still to come.
            self._framework_names = set(vars(instance)) if hasattr(instance, "doCleanups") else set()

    def drop_references(self, item: pytest.Item) -> None:
        """Let go of the finished test's arguments and attributes, so that they can release their handles."""
        arguments = getattr(item, "funcargs", None) or {}
        for name in arguments:
            arguments[name] = None
        attributes = getattr(self._instance() if self._instance else None, "__dict__", {})
        for name in set(attributes) - self._framework_names:
            del attributes[name]
        gc.collect()
