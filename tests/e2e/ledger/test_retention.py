"""The default folder is private, and keeps only recent runs; a folder that was asked for keeps all."""

import fcntl
import json
import stat

from harness.paths import JOBS
from harness.product import PYTHON

RUNS_KEPT = 20


def run_many(sandbox, count, **variables):
    """Return the default folder's new ledgers, oldest first."""
    made = []
    for _ in range(count):
        before = set(sandbox.default_folder.glob("*.ledger"))
        env = {"CUDALEDGER_OUTPUT": "", "CUDALEDGER_QUIET": "1", **variables}
        assert sandbox.run("workload", "start", env=env).returncode == 0
        made += set(sandbox.default_folder.glob("*.ledger")) - before
    return made


def test_old_runs_are_deleted_and_other_files_stay(sandbox):
    sandbox.isolate()
    (in_use,) = run_many(sandbox, 1)
    assert stat.S_IMODE(sandbox.default_folder.stat().st_mode) == 0o700
    others = [sandbox.default_folder / name for name in ("notes.txt", "not-one.ledger")]
    for path in others:
        path.write_text("mine")
    with in_use.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        made = run_many(sandbox, RUNS_KEPT + 5)
    assert set(sandbox.default_folder.iterdir()) == {in_use, *others, *made[-RUNS_KEPT:]}


def test_processes_of_one_run_count_once(sandbox):
    sandbox.isolate()
    made = (
        run_many(sandbox, 1)
        + run_many(sandbox, RUNS_KEPT + 5, CUDALEDGER_RUN_ID="job")
        + run_many(sandbox, 1)
    )
    assert set(sandbox.default_folder.iterdir()) == set(made)


def test_folder_that_was_asked_for_keeps_everything(sandbox):
    run_many(sandbox, RUNS_KEPT + 5, CUDALEDGER_OUTPUT=str(sandbox.ledgers))
    assert len(list(sandbox.ledgers.iterdir())) == RUNS_KEPT + 5


def test_large_job_counts_once_and_a_reused_id_each_time(sandbox):
    sandbox.isolate()
    job = {"TORCHELASTIC_RUN_ID": "none", "WORLD_SIZE": "64"}
    ranks = [path for rank in range(RUNS_KEPT + 5) for path in run_many(sandbox, 1, RANK=str(rank), **job)]
    assert set(sandbox.default_folder.iterdir()) == set(ranks)
    again = run_many(sandbox, RUNS_KEPT + 2, RANK="0", **job)
    assert set(sandbox.default_folder.iterdir()) == set(again[-RUNS_KEPT:])


def test_ended_ranks_of_a_running_job_stay(sandbox):
    sandbox.isolate()
    ranks = [run_many(sandbox, 1, SLURM_JOB_ID="5", SLURM_PROCID=str(rank))[0] for rank in range(3)]
    with ranks[1].open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        run_many(sandbox, RUNS_KEPT + 2)
    assert set(sandbox.default_folder.iterdir()) >= set(ranks)


def test_the_attempts_of_one_torchrun_count_once(sandbox):
    sandbox.isolate()
    # A change of membership starts the same rank again, and is no restart.
    attempts = [
        {"ranks": [0], "restart": 0, "port": port, "size": 1, "leak": 1} for port in range(RUNS_KEPT + 3)
    ]
    command = [*PYTHON, JOBS / "fake_torchrun.py", json.dumps(attempts), sandbox.programs / "workload"]
    assert sandbox.run(*command, env={"CUDALEDGER_OUTPUT": "", "CUDALEDGER_QUIET": "1"}).returncode == 0
    assert len(list(sandbox.default_folder.iterdir())) == len(attempts)
