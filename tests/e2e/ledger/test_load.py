"""The ledger's size follows what is alive, and it stays right under many threads, handles and stacks."""

import shutil

import pytest

from harness.product import QUIET
from harness.report import unreleased
from harness.sandbox import warnings

DEFAULT_LIMIT = 2 << 30


def ledger_size(sandbox, *steps, env=QUIET):
    shutil.rmtree(sandbox.ledgers, ignore_errors=True)
    done = sandbox.run("workload", "start", *steps, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    (ledger,) = sandbox.ledgers.iterdir()
    return ledger.stat().st_size


def test_ten_million_pairs_take_no_more_room_than_ten_thousand(sandbox):
    assert ledger_size(sandbox, "pairs=10000000") <= ledger_size(sandbox, "pairs=10000") < 8 << 20


def test_threads_that_have_ended_take_no_room(sandbox):
    # Each step leaves 512 events. The longer run would also have more history.
    env = {"CUDALEDGER_NO_HISTORY": "1", **QUIET}
    many = ledger_size(sandbox, *["threads=1"] * 20, env=env)
    assert many <= ledger_size(sandbox, "threads=1", f"hold={20 * 512}", env=env)


def test_ten_million_handles_and_a_million_stacks_fit_the_default_limit(sandbox):
    sandbox.use_bare_driver()
    try:
        assert ledger_size(sandbox, "hold=10000000", "stacks=1000000") < DEFAULT_LIMIT / 2
        process = sandbox.process()
        assert process["complete"]
        assert unreleased(process, "event", "count") == 10_000_000
    finally:
        shutil.rmtree(sandbox.ledgers)


def test_a_busy_site_is_counted_exactly_when_other_threads_release(sandbox):
    # Copied away from the analyzer, the preload prints its own totals.
    sandbox.preloads = [shutil.copy(sandbox.product.preload, sandbox.root)]
    done = sandbox.run("workload", "start", "consume=0", "consume=7", "consume=990")
    assert "997 x device_memory, 99700 bytes" in done.stderr
    (ledger,) = sandbox.ledgers.glob("*.ledger")
    copy = sandbox.root / "copy.ledger"
    assert sandbox.product.cli("snapshot", ledger, "-o", copy).returncode == 0
    for source in (ledger, copy):
        (process,) = sandbox.product.report(source)
        (site,) = (site for site in process["sites"] if site["kind"] == "device_memory")
        assert (process["gaps"], site["made"], site["count"], site["bytes"]) == ([], 3000, 997, 99700)


def require_threads_result(sandbox):
    process = sandbox.process()
    assert process["complete"]
    assert (unreleased(process, "event", "count"), unreleased(process, "device_memory")) == (512, 256)
    assert unreleased(process, "primary_context", "count") == 1
    assert {error["type"] for error in process["errors"]} == {"failed_create"}


def test_64_threads(sandbox):
    assert warnings(sandbox.compare("workload", "start", "threads=5000")) == []
    require_threads_result(sandbox)


def use_thread_sanitizer(sandbox):
    if not (sandbox.programs / "workload_thread").exists():
        pytest.skip("this build has no ThreadSanitizer program")
    # Older sanitizers cannot start under the address randomisation of newer kernels.
    sandbox.wrapper = ["setarch", "--addr-no-randomize"]
    if sandbox.run("true", tracked=False).returncode != 0:
        sandbox.wrapper = []
    if (alone := sandbox.run("workload_thread", tracked=False)).returncode != 0:
        pytest.skip(f"ThreadSanitizer does not work here: {alone.stderr}")
    sandbox.preloads = [sandbox.programs / "tsan" / "libcudaledger.so"]


@pytest.mark.parametrize("nvml", ["", "none"])
def test_monitor_threads_under_thread_sanitizer(sandbox, nvml):
    use_thread_sanitizer(sandbox)
    steps = ["start", "map-twice=2", "churn=300", "lowest-number=100", "spike=9"]
    done = sandbox.run(
        "monitored_thread", *steps, env={"CUDASIM_NVML": nvml, "CUDASIM_OTHERS_MIB": "1", **QUIET}
    )
    assert (done.returncode, done.stderr) == (0, "")


# The simulated driver reuses values at once, but its lock could hide a race; the bare one has none.
@pytest.mark.parametrize("driver", ["simulated", "bare"])
def test_64_threads_under_thread_sanitizer(sandbox, driver):
    if driver == "bare":
        sandbox.use_bare_driver()
    use_thread_sanitizer(sandbox)
    done = sandbox.run("workload_thread", "start", "threads=300", env=QUIET)
    assert (done.returncode, done.stderr) == (0, "")
    require_threads_result(sandbox)
