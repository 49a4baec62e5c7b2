"""A thread that is held up inside cudaledger, or never comes back from a call, harms no other work."""

import os

import pytest

from harness.findings import blamed_frame
from harness.hosts import gaps, unreleased, warnings


@pytest.fixture
def stalling(host):
    host.preloads.append("libstalled_disk.so")
    return host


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


def test_a_stall_that_holds_nobody_up_is_no_gap(stalling):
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
def test_a_leak_after_an_abandoned_call(host, call, way, depth):
    host.compare("leaves_calls", call, way, depth)
    process = host.process()
    assert list(gaps(process)) == ["abandoned_call"]
    assert unreleased(process, "device_memory") == 1000


@pytest.mark.parametrize("depth", ["-1", "-2"], ids=["exit", "_exit"])
def test_an_abandoned_call_that_is_the_last(host, depth):
    host.compare("leaves_calls", "memory", "throw", depth)
    assert list(gaps(host.process())) == ["abandoned_call"]


@pytest.mark.parametrize("call", ["memory", "plan"])
def test_a_call_inside_another_is_no_gap(host, call):
    host.compare("leaves_calls", call, "stay", "3")
    host.require_leak(1000)


def test_a_child_forked_during_dlclose_does_not_ask_the_loader_at_every_call(host):
    done = host.run("fork_in_dlclose")
    assert done.returncode == 0, done.stdout
    assert 0 < int(done.stdout) < 1000


def test_the_helper_of_alive_since_keeps_no_descriptor_open(host):
    rules = host.root / "rules"
    os.mkfifo(rules)
    done = host.run("asks_alive", rules, env={"CUDALEDGER_SUPPRESSIONS": str(rules), "CUDALEDGER_QUIET": "1"})
    assert (done.returncode, done.stdout) == (0, "ended\n")


def test_a_descriptor_that_a_setting_names_reaches_the_analyzer(host):
    (host.root / "rules").write_text("leak:LeakBytes\n")
    host.setup = ["exec 7<../rules"]
    done = host.run("workload", "start", "leak=1000", env={"CUDALEDGER_SUPPRESSIONS": "/dev/fd/7"})
    assert "Suppressed by leak:LeakBytes" in done.stderr
