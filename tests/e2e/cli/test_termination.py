"""How a program ended is told truly: with children that outlive it, and without its ledger or its report."""

import os
import re
import signal
import subprocess

import pytest

from harness.puppet import wait_for

KEEP_MEMORY = {"CUDASIM_CHILDREN_KEEP_MEMORY": "1"}


@pytest.fixture
def run(host):
    def run(*steps, options=(), env=None):
        command = ["run", "-o", host.ledgers, *options, "--", host.programs / "workload", *steps]
        return host.product.cli(*command, env=env)

    return run


@pytest.fixture
def waiter(host):
    """Give the step that forks a child, which lives until the test ends."""
    pipe = host.root / "pipe"
    os.mkfifo(pipe)
    # Open for writing too, so that the children's own opens do not block.
    held = os.open(pipe, os.O_RDWR)
    yield f"fork-waiter={pipe}"
    os.close(held)


def children_of(output):
    return [int(pid) for pid in re.findall(r"^child (\d+)$", output, re.MULTILINE)]


def test_run_names_the_children_that_outlive_a_killed_process(run, host, waiter):
    done = run(waiter, "start", "leak=1000", waiter, waiter, "kill", env=KEEP_MEMORY)
    assert done.returncode == 128 + signal.SIGKILL
    assert "was killed by SIGKILL" in done.stderr.splitlines()[0]
    before_cuda, *after_cuda = children_of(done.stdout)
    (line,) = [line for line in done.stderr.splitlines() if "forked after CUDA started" in line]
    assert sorted(int(pid) for pid in re.findall(r"pid (\d+)", line)) == sorted(after_cuda)
    assert before_cuda not in [child["pid"] for child in host.process()["surviving_children"]]


def test_a_killed_process_that_nobody_has_waited_for_has_died(host, waiter):
    environment = host.environment({**KEEP_MEMORY, "LD_PRELOAD": str(host.product.preload)})
    command = [host.programs / "workload", "start", waiter, "kill"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as killed:
        (child,) = children_of(killed.stdout.read())
        os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)
        process = host.process()
    assert process["state"] == "died"
    assert process["surviving_children"] == [{"pid": child, "name": "workload"}]
    os.kill(child, signal.SIGKILL)
    wait_for(lambda: host.process()["surviving_children"] == [])


def test_a_child_that_runs_another_program_keeps_nothing(run):
    assert "forked after" not in run("start", "shell=sleep 2 >/dev/null 2>&1 &", "kill").stderr


@pytest.mark.parametrize(
    ("damage", "ending"), [("rm {}/*", "was killed by SIGKILL"), ("truncate -s 0 {}/*", "was killed by SIG")]
)
def test_run_tells_the_ending_without_a_ledger(run, host, damage, ending):
    done = run("start", "shell=" + damage.format(host.ledgers), "kill")
    assert re.search(rf"^cudaledger: \S*workload .*\(pid \d+\) {ending}", done.stderr, re.MULTILINE)
    assert "no leaks" not in done.stderr


@pytest.mark.parametrize("name", ["no/such/folder/report.xml", "."])
def test_a_report_file_that_cannot_be_written_is_refused_before_the_start(run, host, name):
    done = run("start", options=["--format", "junit", "--report-file", host.root / name])
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot write the report to" in done.stderr


def test_a_report_file_may_be_in_the_folder_that_run_makes(run, host):
    assert run("start", options=["--report-file", host.ledgers / "report.txt"]).returncode == 0
    assert "SUMMARY" in (host.ledgers / "report.txt").read_text()


def test_a_report_that_cannot_be_written_in_the_end_fails_the_run(run, host):
    folder = host.root / "reports"
    folder.mkdir()
    assert run("start", f"shell=rmdir {folder}", options=["--report-file", folder / "r.txt"]).returncode == 2
