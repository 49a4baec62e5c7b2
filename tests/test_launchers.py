"""Each ledger knows its rank and job, and a folder's ledgers are sorted into runs by them."""

import time

import pytest

from harness.jobs import read, transplant

SLURM = "SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_NTASKS=2"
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
    "rank-of-a-matrix": ("RANK=16", NO_RANK, None),
    "not-a-number": ("RANK=-1 WORLD_SIZE=2 PMI_RANK=99999999999", NO_RANK, None),
    "beyond-the-world": ("RANK=2 WORLD_SIZE=2", NO_RANK, None),
}


def launch(host, variables, ranks=(None,), leak=1):
    """Run ranks one after another, so that only their variables tie them together."""
    for rank in ranks:
        env = dict(word.split("=") for word in variables.format(rank).split()) | {"CUDALEDGER_QUIET": "1"}
        assert host.run("workload", "start", f"leak={leak}", env=env).returncode == 0


def newest(host, folder=None):
    processes = read(host.product, folder or host.ledgers)["processes"]
    return sorted(
        (int(process["command"][-1].removeprefix("leak=")), process["rank"]) for process in processes
    )


@pytest.mark.parametrize(("variables", "place", "job"), CASES.values(), ids=CASES)
def test_variables(host, variables, place, job):
    launch(host, variables)
    process = host.process()
    assert tuple(process[name] for name in ("launcher", "rank", "local_rank", "world_size")) == place
    assert process["job"] == job


@pytest.mark.parametrize(
    "job",
    ["TORCHELASTIC_RUN_ID=none RANK={0}", "TORCHELASTIC_RUN_ID=again RANK={0}", "PMI_RANK={0} PMI_SIZE=3"],
)
def test_reused_id_does_not_merge_runs(host, job):
    launch(host, f"{job} WORLD_SIZE=3", range(3), leak=1)
    launch(host, f"{job} WORLD_SIZE=3", range(3), leak=2)
    assert newest(host) == [(2, 0), (2, 1), (2, 2)]


def test_recorded_end_is_not_after_the_true_one(host):
    """Or else a launch would overlap the next."""
    for _ in range(20):
        launch(host, "")
        after = time.time()
        process = host.process()
        assert process["start_time"] + process["duration"] <= after
        for ledger in host.ledgers.iterdir():
            ledger.unlink()


def test_restarts_are_one_run(host):
    job = "TORCHELASTIC_RUN_ID=x RANK={0} WORLD_SIZE=2"
    for leak, restart in enumerate([0, 1, 0, 1], 1):
        launch(host, f"{job} TORCHELASTIC_RESTART_COUNT={restart} MASTER_PORT={leak}", range(2), leak)
    assert newest(host) == [(3, 0), (3, 1), (4, 0), (4, 1)]
    text = host.product.cli("report", host.ledgers).stdout
    assert "1 restart" in text
    assert "on 2 of 2 ranks" in text


@pytest.mark.parametrize(("setting", "leaks"), [("ENVIRONMENT=BATCH", [1, 2]), ("", [2])])
def test_steps_are_one_run_only_in_a_batch_job(host, setting, leaks):
    for step in (1, 2):
        launch(host, f"{SLURM} {setting} SLURM_STEP_ID={step} SLURM_PROCID={{0}}", range(2), step)
    assert newest(host) == [(leak, rank) for leak in leaks for rank in range(2)]


@pytest.mark.parametrize("job", ["TORCHELASTIC_RUN_ID=none RANK={0}", "SLURM_JOB_ID={run} SLURM_PROCID={0}"])
def test_copies_from_hosts_with_skewed_clocks_and_equal_pids(host, job):
    copies = host.root / "copies"
    for run in (1, 2):
        for rank, skew in enumerate([0, 7200, -90000]):
            launch(host, job.replace("{run}", str(run)) + " WORLD_SIZE=3 SLURM_NTASKS=3", [rank], run)
            (ledger,) = host.ledgers.iterdir()
            transplant(ledger, copies / f"node{rank}" / "ledgers" / f"{run}.ledger", f"node{rank}", skew=skew)
            ledger.unlink()
    assert newest(host, copies) == [(2, 0), (2, 1), (2, 2)]
    assert "3 ranks on 3 hosts" in host.product.cli("report", copies).stdout
