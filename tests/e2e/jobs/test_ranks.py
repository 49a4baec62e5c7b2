"""Each ledger records its rank and job, by which a folder's ledgers are grouped into runs."""

import json
import time

import pytest

from harness.jobs import copy_to_host
from harness.paths import JOBS
from harness.product import PYTHON

SLURM = "SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_NTASKS=2"
PTY = "SLURM_PTY_PORT=40405"
TORCHRUN = "TORCHELASTIC_RUN_ID=abc RANK=5 LOCAL_RANK=1 WORLD_SIZE=8"
OPEN_MPI = (
    "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=n PMIX_RANK=5"
)
HYDRA = "PMI_RANK=5 MPI_LOCALRANKID=1 PMI_SIZE=8"
NO_RANK = (None, None, None, None)
CASES = {
    "torchrun": (TORCHRUN, ("torchrun", 5, 1, 8), "abc"),
    "open-mpi": (OPEN_MPI, ("openmpi", 5, 1, 8), "n"),
    "mpich": (HYDRA, ("pmi", 5, 1, 8), None),
    "pmix": ("PMIX_RANK=3 PMIX_NAMESPACE=n", ("pmix", 3, None, None), "n"),
    "slurm": (SLURM, ("slurm", 1, 0, 2), "77"),
    "slurm-pmix": (f"{SLURM} PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.77.0", ("slurm", 1, 0, 2), "77"),
    "slurm-pmi2": (f"{SLURM} PMI_RANK=1 PMI_SIZE=2 PMI_JOBID=77.0", ("slurm", 1, 0, 2), "77"),
    "torchrun-in-srun": (f"{SLURM} {TORCHRUN} TORCHELASTIC_RUN_ID=none", ("torchrun", 5, 1, 8), "77"),
    "torchrun-in-mpirun": (f"{OPEN_MPI} {TORCHRUN} RANK=0 WORLD_SIZE=2", ("torchrun", 0, 1, 2), "abc"),
    "mpich-in-slurm": (f"{SLURM} {HYDRA}", ("pmi", 5, 1, 8), "77"),
    "mpirun-in-pod": (f"RANK=0 WORLD_SIZE=2 {OPEN_MPI}", ("openmpi", 5, 1, 8), "n"),
    "batch-script": (f"{SLURM} SLURM_STEP_ID= ENVIRONMENT=BATCH", NO_RANK, "77"),
    "interactive-shell": (f"{SLURM} SLURM_STEP_ID=4294967290", NO_RANK, "77"),
    "salloc-shell": (f"{SLURM} {PTY} SLURM_PROCID=0 SLURM_STEP_ID=4294967290", NO_RANK, "77"),
    "srun-pty-shell": (f"{SLURM} {PTY} SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", NO_RANK, "77"),
    "srun-from-a-shell": (f"{SLURM} {PTY}", ("slurm", 1, 0, 2), "77"),
    "srun-from-a-shell-rank-0": (f"{SLURM} {PTY} SLURM_PROCID=0", ("slurm", 0, 0, 2), "77"),
    "rank-of-a-matrix": ("RANK=16", NO_RANK, None),
    "not-a-number": ("RANK=-1 WORLD_SIZE=2 PMI_RANK=99999999999", NO_RANK, None),
    "beyond-the-world": ("RANK=2 WORLD_SIZE=2", NO_RANK, None),
}


def launch(sandbox, variables, ranks=(None,), leak=1):
    """Run ranks one after another, so that only their variables tie them together."""
    for rank in ranks:
        env = dict(word.split("=") for word in variables.format(rank).split()) | {"CUDALEDGER_QUIET": "1"}
        assert sandbox.run("workload", "start", f"leak={leak}", env=env).returncode == 0


def newest(sandbox, folder=None):
    processes = sandbox.product.json_report(folder or sandbox.ledgers)["processes"]
    return sorted(
        (int(process["command"][-1].removeprefix("leak=")), process["rank"]) for process in processes
    )


@pytest.mark.parametrize(("variables", "place", "job"), CASES.values(), ids=CASES)
def test_variables(sandbox, variables, place, job):
    launch(sandbox, variables)
    process = sandbox.process()
    assert tuple(process[name] for name in ("launcher", "rank", "local_rank", "world_size")) == place
    assert process["job"] == job


@pytest.mark.parametrize(
    "job",
    ["TORCHELASTIC_RUN_ID=none RANK={0}", "TORCHELASTIC_RUN_ID=again RANK={0}", "PMI_RANK={0} PMI_SIZE=3"],
)
def test_reused_id_does_not_merge_runs(sandbox, job):
    launch(sandbox, f"{job} WORLD_SIZE=3", range(3), leak=1)
    launch(sandbox, f"{job} WORLD_SIZE=3", range(3), leak=2)
    assert newest(sandbox) == [(2, 0), (2, 1), (2, 2)]


def test_recorded_end_is_not_after_the_true_one(sandbox):
    """Otherwise one launch would seem to overlap the next."""
    for _ in range(20):
        launch(sandbox, "")
        after = time.time()
        process = sandbox.process()
        assert process["start_time"] + process["duration"] <= after
        for ledger in sandbox.ledgers.iterdir():
            ledger.unlink()


def test_restarts_are_one_run(sandbox):
    job = "TORCHELASTIC_RUN_ID=x RANK={0} WORLD_SIZE=2"
    for leak, restart in enumerate([0, 1, 0, 1], 1):
        launch(sandbox, f"{job} TORCHELASTIC_RESTART_COUNT={restart} MASTER_PORT={leak}", range(2), leak)
    assert newest(sandbox) == [(3, 0), (3, 1), (4, 0), (4, 1)]
    text = sandbox.product.cli("report", sandbox.ledgers).stdout
    assert "1 restart" in text
    assert "on 2 of 2 ranks" in text


@pytest.mark.parametrize(("setting", "leaks"), [("ENVIRONMENT=BATCH", [1, 2]), ("", [2])])
def test_steps_are_one_run_only_in_a_batch_job(sandbox, setting, leaks):
    for step in (1, 2):
        launch(sandbox, f"{SLURM} {setting} SLURM_STEP_ID={step} SLURM_PROCID={{0}}", range(2), step)
    assert newest(sandbox) == [(leak, rank) for leak in leaks for rank in range(2)]


@pytest.mark.parametrize("job", ["TORCHELASTIC_RUN_ID=none RANK={0}", "SLURM_JOB_ID={run} SLURM_PROCID={0}"])
def test_copies_from_hosts_with_skewed_clocks_and_equal_pids(sandbox, job):
    copies = sandbox.root / "copies"
    for run in (1, 2):
        for rank, skew in enumerate([0, 7200, -90000]):
            launch(sandbox, job.replace("{run}", str(run)) + " WORLD_SIZE=3 SLURM_NTASKS=3", [rank], run)
            (ledger,) = sandbox.ledgers.iterdir()
            copy_to_host(
                ledger, copies / f"node{rank}" / "ledgers" / f"{run}.ledger", f"node{rank}", skew=skew
            )
            ledger.unlink()
    assert newest(sandbox, copies) == [(2, 0), (2, 1), (2, 2)]
    assert "3 ranks on 3 hosts" in sandbox.product.cli("report", copies).stdout


@pytest.mark.parametrize(
    ("shell", "rank"), [("bash --norc -ic", None), ("sh -c", 0)], ids=["shell", "script"]
)
def test_task_0_of_srun_pty_is_a_rank_unless_it_is_an_interactive_shell(sandbox, shell, rank):
    """`srun -n 2 --pty bash` and `srun -n 2 --pty script` set the same variables."""
    on_terminal = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]))"
    env = dict(word.split("=") for word in f"{SLURM} {PTY} SLURM_PROCID=0 HISTFILE=".split())
    command = f"'{sandbox.programs}/workload' start leak=1; exit $?"
    assert sandbox.run(*PYTHON, "-c", on_terminal, *shell.split(), command, env=env).returncode == 0
    assert sandbox.process()["rank"] == rank


def attempt(leak, ranks, size, *, port=29500, restart=0):
    return {"leak": leak, "ranks": ranks, "size": size, "port": port, "restart": restart}


def torchrun(sandbox, *attempts, wrapper=(), node=None, skew=0):
    """Run one node's torchrun. With `node`, its ledgers end up in that sub-folder as another host's."""
    before = set(sandbox.ledgers.glob("*.ledger"))
    command = [
        *PYTHON,
        JOBS / "fake_torchrun.py",
        json.dumps(attempts),
        *wrapper,
        sandbox.programs / "workload",
    ]
    done = sandbox.run(*command, env={"CUDALEDGER_QUIET": "1"})
    assert done.returncode == 0, done.stderr
    for ledger in set(sandbox.ledgers.glob("*.ledger")) - before if node else ():
        copy_to_host(ledger, sandbox.ledgers / node / ledger.name, node, skew=skew)
        ledger.unlink()


def group(sandbox):
    (merged,) = sandbox.product.json_report(sandbox.ledgers)["merged"]
    return merged["world_size"], merged["restarts"], merged["missing_ranks"]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit $?', "sh"]], ids=["direct", "script"])
@pytest.mark.parametrize(("size", "port"), [(3, 29500), (2, 29501), (2, 29500)])
def test_a_membership_change_is_a_restart(sandbox, wrapper, size, port):
    torchrun(sandbox, attempt(9, [0, 1], 2), wrapper=wrapper)
    torchrun(sandbox, attempt(1, [0, 1], 2), attempt(2, [*range(size)], size, port=port), wrapper=wrapper)
    assert newest(sandbox) == [(1, 0), (1, 1), *((2, rank) for rank in range(size))]
    assert group(sandbox) == (size, 1, [])
    assert "before restart 1" in sandbox.product.cli("report", sandbox.ledgers).stdout


def test_a_new_agent_is_a_new_launch(sandbox):
    torchrun(sandbox, attempt(1, [0, 1], 2))
    torchrun(sandbox, attempt(2, [0, 1, 2], 3, port=29501))
    assert newest(sandbox) == [(2, 0), (2, 1), (2, 2)]
    assert group(sandbox) == (3, 0, [])


def test_a_missing_rank_is_not_taken_from_an_earlier_launch(sandbox):
    torchrun(sandbox, attempt(1, [0], 2), node="a")
    torchrun(sandbox, attempt(1, [1], 2), node="b")
    torchrun(sandbox, attempt(2, [0], 2), node="a")
    torchrun(sandbox, attempt(3, [0], 2), node="a")
    assert newest(sandbox) == [(3, 0)]


@pytest.mark.parametrize("skew", [0, -7200, 7200])
def test_a_node_that_left_is_part_of_the_run(sandbox, skew):
    torchrun(sandbox, attempt(5, [0], 2), node="left", skew=skew)
    torchrun(sandbox, attempt(1, [1], 2), attempt(2, [0], 1), node="stayed")
    assert newest(sandbox) == [(1, 1), (2, 0), (5, 0)]
    assert group(sandbox) == (1, 1, [])


def test_a_node_that_joined_has_its_own_restart_count(sandbox):
    attempts = [attempt(1, [0], 1), attempt(2, [0], 1, restart=1), attempt(3, [1], 2, restart=1)]
    torchrun(sandbox, *attempts, node="first")
    torchrun(sandbox, attempt(4, [0], 2), node="joined")
    assert newest(sandbox) == [(1, 0), (2, 0), (3, 1), (4, 0)]
    assert group(sandbox) == (2, 2, [])


def test_a_node_that_was_replaced_is_part_of_the_run(sandbox):
    torchrun(sandbox, attempt(5, [1], 2), node="replaced")
    torchrun(sandbox, attempt(1, [0], 2), attempt(2, [0], 2), node="stayed")
    torchrun(sandbox, attempt(3, [1], 2), node="spare")
    assert newest(sandbox) == [(1, 0), (2, 0), (3, 1), (5, 1)]
    assert group(sandbox) == (2, 1, [])


def test_programs_that_one_worker_runs_in_turn_are_one_attempt(sandbox):
    torchrun(sandbox, attempt(1, [0, 1], 2), wrapper=["sh", "-c", '"$@"; "$@"; exit $?', "sh"])
    assert newest(sandbox) == [(1, 0), (1, 0), (1, 1), (1, 1)]
    assert group(sandbox) == (2, 0, [])
