"""`run` reports how a program ended, also when children outlive it or its ledger or report is lost."""

import os
import re
import signal
import subprocess

import pytest

from harness.product import wait_for

KEEP_MEMORY = {"CUDASIM_CHILDREN_KEEP_MEMORY": "1"}


@pytest.fixture
def run(sandbox):
    def run(*steps, options=(), env=None):
        command = ["run", "-o", sandbox.ledgers, *options, "--", sandbox.programs / "workload", *steps]
        return sandbox.product.cli(*command, env=env)

    return run


@pytest.fixture
def fork_child(sandbox):
    """Give the step that forks a child, which lives until the test ends."""
    pipe = sandbox.root / "pipe"
    os.mkfifo(pipe)
    # Open for writing too, so that the children's own opens do not block.
    held = os.open(pipe, os.O_RDWR)
    yield f"fork-waiting-child={pipe}"
    os.close(held)


def children_of(output):
    return [int(pid) for pid in re.findall(r"^child (\d+)$", output, re.MULTILINE)]


def test_run_names_the_children_that_outlive_a_killed_process(run, sandbox, fork_child):
    done = run(fork_child, "start", "leak=1000", fork_child, fork_child, "kill", env=KEEP_MEMORY)
    assert done.returncode == 128 + signal.SIGKILL
    assert "was killed by SIGKILL" in done.stderr.splitlines()[0]
    before_cuda, *after_cuda = children_of(done.stdout)
    (line,) = [line for line in done.stderr.splitlines() if "forked after CUDA started" in line]
    assert sorted(int(pid) for pid in re.findall(r"pid (\d+)", line)) == sorted(after_cuda)
    assert before_cuda not in [child["pid"] for child in sandbox.process()["surviving_children"]]


def test_a_killed_process_that_nobody_has_waited_for_has_died(sandbox, fork_child):
    environment = sandbox.environment({**KEEP_MEMORY, "LD_PRELOAD": str(sandbox.product.preload)})
    command = [sandbox.programs / "workload", "start", fork_child, "kill"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as killed:
        (child,) = children_of(killed.stdout.read())
        os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)
        process = sandbox.process()
    assert process["state"] == "died"
    assert process["surviving_children"] == [{"pid": child, "name": "workload"}]
    os.kill(child, signal.SIGKILL)
    wait_for(lambda: sandbox.process()["surviving_children"] == [])


def test_a_child_that_runs_another_program_keeps_nothing(run):
    assert "forked after" not in run("start", "shell=sleep 2 >/dev/null 2>&1 &", "kill").stderr


@pytest.mark.parametrize(
    ("damage", "ending"), [("rm {}/*", "was killed by SIGKILL"), ("truncate -s 0 {}/*", "was killed by SIG")]
)
def test_run_reports_the_exit_status_without_a_ledger(run, sandbox, damage, ending):
    done = run("start", "shell=" + damage.format(sandbox.ledgers), "kill")
    assert re.search(rf"^cudaledger: \S*workload .*\(pid \d+\) {ending}", done.stderr, re.MULTILINE)
    assert "no leaks" not in done.stderr


@pytest.mark.parametrize("name", ["no/such/folder/report.xml", "."])
def test_a_report_file_that_cannot_be_written_is_refused_before_the_start(run, sandbox, name):
    done = run("start", options=["--format", "junit", "--report-file", sandbox.root / name])
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot write the report to" in done.stderr


def test_a_report_file_may_be_in_the_folder_that_run_makes(run, sandbox):
    assert run("start", options=["--report-file", sandbox.ledgers / "report.txt"]).returncode == 0
    assert "SUMMARY" in (sandbox.ledgers / "report.txt").read_text()


def test_a_report_that_cannot_be_written_in_the_end_fails_the_run(run, sandbox):
    folder = sandbox.root / "reports"
    folder.mkdir()
    assert run("start", f"shell=rmdir {folder}", options=["--report-file", folder / "r.txt"]).returncode == 2
