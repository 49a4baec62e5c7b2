"""A thread that blocks inside cudaledger, or never returns from a call, does not disturb the others."""

import os

import pytest

from harness.report import blamed_frame, gaps, unreleased
from harness.sandbox import warnings


@pytest.fixture
def stalling(sandbox):
    sandbox.preloads.append("libstalled_disk.so")
    return sandbox


def test_other_threads_go_on_while_the_disk_is_stalled(stalling):
    done = stalling.run("stalled", "start", "stall", "work", "leak", "resume", "leak")
    assert done.returncode == 0, done.stderr
    (warning,) = warnings(done)
    assert "stalled disk" in warning
    process = stalling.process()
    assert list(gaps(process)) == ["stalled"]
    # What comes after the stall is recorded in full, even at a line that was first seen during it.
    (site,) = [site for site in process["sites"] if site["kind"] == "device_memory"]
    assert site["count"] >= 1
    assert blamed_frame(site)["function"] == "Leak"
    # The three threads released all that they made.
    assert [s for s in process["sites"] if any(f["function"] == "Work" for f in s["frames"])] == []


def test_a_stall_that_blocks_no_other_thread_is_no_tracking_gap(stalling):
    assert stalling.run("stalled", "start", "stall", "resume", "leak").returncode == 0
    stalling.require_leak(1000)


def test_the_disk_stalls_while_the_ledger_is_opened(stalling):
    assert stalling.run("stalled", "stall-first-call", "work", "resume", "start", "leak").returncode == 0
    process = stalling.process()
    assert list(gaps(process)) == ["stalled"]
    assert unreleased(process, "device_memory") == 1000


def test_exit_while_the_disk_is_stalled(stalling):
    done = stalling.run("stalled", "start", "leak", "stall")
    assert done.returncode == 0
    assert "SUMMARY" in done.stderr
    assert "deleted" not in done.stderr
    assert unreleased(stalling.process(), "device_memory") == 1000


@pytest.mark.parametrize("depth", ["0", "3"], ids=["as-deep", "deeper"])
@pytest.mark.parametrize("way", ["longjmp", "throw", "end-thread"])
@pytest.mark.parametrize("call", ["memory", "plan"])
def test_a_leak_after_an_abandoned_call(sandbox, call, way, depth):
    sandbox.compare("abandon_call", call, way, depth)
    process = sandbox.process()
    assert list(gaps(process)) == ["abandoned_call"]
    assert unreleased(process, "device_memory") == 1000


@pytest.mark.parametrize("depth", ["-1", "-2"], ids=["exit", "_exit"])
def test_an_abandoned_call_that_is_the_last(sandbox, depth):
    sandbox.compare("abandon_call", "memory", "throw", depth)
    assert list(gaps(sandbox.process())) == ["abandoned_call"]


@pytest.mark.parametrize("call", ["memory", "plan"])
def test_a_call_inside_another_is_no_tracking_gap(sandbox, call):
    sandbox.compare("abandon_call", call, "stay", "3")
    sandbox.require_leak(1000)


def test_a_child_forked_during_dlclose_does_not_ask_the_loader_at_every_call(sandbox):
    done = sandbox.run("fork_in_dlclose")
    assert done.returncode == 0, done.stdout
    assert 0 < int(done.stdout) < 1000


def test_the_helper_of_alive_since_keeps_no_descriptor_open(sandbox):
    rules = sandbox.root / "rules"
    os.mkfifo(rules)
    done = sandbox.run(
        "alive_since_pipe", rules, env={"CUDALEDGER_SUPPRESSIONS": str(rules), "CUDALEDGER_QUIET": "1"}
    )
    assert (done.returncode, done.stdout) == (0, "ended\n")


def test_a_descriptor_that_a_setting_names_reaches_the_analyzer(sandbox):
    (sandbox.root / "rules").write_text("leak:LeakBytes\n")
    sandbox.setup = ["exec 7<../rules"]
    done = sandbox.run("workload", "start", "leak=1000", env={"CUDALEDGER_SUPPRESSIONS": "/dev/fd/7"})
    assert "Suppressed by leak:LeakBytes" in done.stderr
