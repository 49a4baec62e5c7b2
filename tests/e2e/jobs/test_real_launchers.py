"""Real launchers: multiprocessing and mpirun on any driver, and torchrun on a GPU."""

import shutil
from importlib.util import find_spec

import pytest

from harness.jobs import SCREEN_LINES, marked_line
from harness.paths import JOBS
from harness.product import PYTHON
from harness.report import buffers_by_line

MPI_ENV = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "HYDRA_LAUNCHER": "fork"}
MPI_ENV |= {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
TORCH_ENV = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]


@pytest.fixture
def launch(product, tmp_path):
    """Give a way to run a command under `run` or the plain preload. It returns stderr and the JSON report."""
    if product.emulator:
        pytest.skip("needs this machine's Python")

    def run(command, how="preload", env=None, preload=product.preload):
        ledgers = tmp_path / "ledgers"
        if how == "run":
            command = [product.tool, "run", "-o", ledgers, "--", *command]
        else:
            env = (env or {}) | {"LD_PRELOAD": str(preload), "CUDALEDGER_OUTPUT": str(ledgers)}
        done = product.run_alone(command, tmp_path, env=env)
        (tmp_path / "stderr").write_text(done.stderr)
        assert done.returncode == 0, done.stderr
        return done.stderr, product.json_report(ledgers)

    return run


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_that_follow_each_other(launch, method):
    stderr, report = launch([*PYTHON, JOBS / "workers.py", method, "terminate"])
    common, odd = marked_line("workers.py", "common"), marked_line("workers.py", "odd")
    assert sorted(process["state"] for process in report["processes"]) == ["died"] + ["exited"] * 7
    (group,) = report["merged"]
    assert {line: len(found["processes"]) for line, found in buffers_by_line(group).items()} == {
        common: 8,
        odd: 1,
    }
    assert stderr.count("tracking pid") == stderr.count(common) == stderr.count(odd) == 1, stderr
    assert len(stderr.splitlines()) <= SCREEN_LINES, stderr


@pytest.mark.parametrize("how", ["run", "preload"])
def test_workers_that_set_their_ranks_and_end_together(launch, how):
    stderr, report = launch([*PYTHON, JOBS / "workers.py", "spawn", "ranks", "together"], how)
    common, odd = marked_line("workers.py", "common"), marked_line("workers.py", "odd")
    (group,) = report["merged"]
    assert {line: found["ranks"] for line, found in buffers_by_line(group).items()} == {
        common: [*range(8)],
        odd: [5],
    }
    assert stderr.count(common) == stderr.count(odd) == stderr.count("SUMMARY") == 1, stderr
    assert "rank 5" in stderr
    assert len(stderr.splitlines()) <= SCREEN_LINES, stderr


def test_launcher_that_has_a_ledger_ends_with_the_verdict_on_the_job(launch):
    stderr, _ = launch([*PYTHON, JOBS / "workers.py", "spawn", "launcher", "ranks", "together", "terminate"])
    assert "DIFFERS  rank 2" in stderr
    assert stderr.splitlines()[-1].startswith("SUMMARY: 3 findings. 9 ledgers")


def test_workers_without_the_analyzer(launch, product, tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    alone = shutil.copy(product.preload, tmp_path / "a" / "b")
    stderr, _ = launch([*PYTHON, JOBS / "workers.py", "fork", "together"], preload=alone)
    assert (stderr.count("SUMMARY"), stderr.count("as above")) == (2, 6), stderr
    assert stderr.count(marked_line("workers.py", "odd")) == 1


@pytest.mark.parametrize("mpirun", ["mpirun.openmpi", "mpirun.mpich", "mpirun"])
def test_mpirun(launch, mpirun):
    if not shutil.which(mpirun):
        pytest.skip(f"needs {mpirun}")
    if mpirun == "mpirun" and (shutil.which("mpirun.openmpi") or shutil.which("mpirun.mpich")):
        pytest.skip("is one of the others")
    for earlier in (0, 3):
        stderr, report = launch([mpirun, "-n", "3", *PYTHON, JOBS / "rank.py"], env=MPI_ENV)
        assert report["older_ledgers"] == earlier
        places = sorted(
            (each["rank"], each["local_rank"], each["world_size"]) for each in report["processes"]
        )
        assert places == [(0, 0, 3), (1, 1, 3), (2, 2, 3)]
        assert buffers_by_line(report["merged"][0])[marked_line("rank.py", "odd")]["ranks"] == [1]
        assert stderr.count("SUMMARY") == stderr.count(marked_line("rank.py", "odd")) == 1, stderr


@pytest.mark.parametrize(
    ("launcher", "how"), [("torchrun", "run"), ("torchrun", "preload"), ("spawn", "run")]
)
def test_pytorch_job_with_a_leak_on_one_rank(pytestconfig, launch, launcher, how):
    if not pytestconfig.option.gpu or not find_spec("torch"):
        pytest.skip("needs a GPU and PyTorch")
    script, odd = JOBS / "torch_ranks.py", marked_line("torch_ranks.py", "odd")
    words = [*TORCHRUN, script] if launcher == "torchrun" else [script, "spawn"]
    stderr, report = launch([*PYTHON, *words], how, TORCH_ENV)
    # The launcher may ask about devices. The DataLoader's workers do not.
    ranks = [process for process in report["processes"] if process["rank"] is not None]
    assert sorted((process["rank"], process["world_size"]) for process in ranks) == [(0, 2), (1, 2)]
    assert len(report["processes"]) <= 3
    assert len({device["uuid"] for process in ranks for device in process["devices"]}) == 1
    (group,) = report["merged"]
    assert len(group["findings"]) == 1, stderr
    assert (buffers_by_line(group)[odd]["ranks"], buffers_by_line(group)[odd]["bytes"]) == ([1], 4 << 20)
    assert odd in stderr
    assert "rank 1" in stderr
    assert "no leaks" not in stderr.splitlines()[-1]
