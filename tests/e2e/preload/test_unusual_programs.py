"""Unusual programs behave the same under the preload, and are still tracked."""

import ctypes.util
import shutil
import signal
import sys

import pytest

from harness.report import gaps, unreleased
from harness.sandbox import warnings

PYTHON = """
import ctypes, json, os, sqlite3, subprocess, threading
threading.Thread(target=print, args=["thread"]).start()
try:
    subprocess.run(["/nowhere"])
except OSError as error:
    open("error", "w").write(str(error))
try:
    ctypes.CDLL(None).cuInit
except AttributeError as error:
    open("probe", "w").write(str(error))
"""
WITHOUT_CUDA = {
    "sh": ["-c", "echo a | tr a b > out; (exit 3); echo $?; exec ls"],
    "bash": ["-c", "for i in 1 2; do echo $(echo $i); done; /nowhere; echo $?"],
    "ls": ["-l", "/usr/include/linux/types.h"],
    "git": ["hash-object", __file__],
    "cc": ["-x", "c", "-shared", "/dev/null", "-o", "empty.so"],
    sys.executable: ["-c", PYTHON],
}


@pytest.mark.parametrize("name", WITHOUT_CUDA, ids=lambda name: name.rpartition("/")[2])
def test_program_without_cuda_gets_no_file_and_no_output(sandbox, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    assert "cudaledger" not in sandbox.compare(name, *WITHOUT_CUDA[name]).stderr
    assert not sandbox.ledgers.exists()


def test_forked_child_without_cuda_gets_no_extra_thread(sandbox):
    sandbox.preloads.insert(0, "libthread_watcher.so")
    done = sandbox.compare("plugin_host", "load=libsymbol_lookup.so", "fork", "call=LookUpSymbols")
    assert done.stdout.count("new thread") == 1


@pytest.mark.parametrize("function", ["Throw", "ExitThread", "Cancel"])
def test_cpp_plugin_of_a_c_program_unwinds(sandbox, function):
    done = sandbox.compare("plugin_host", "load=libunwinding.so", f"call={function}", f"call={function}")
    assert done.stdout.count("destructor") == 2
    sandbox.require_leak(0)


@pytest.mark.parametrize("steps", ["load dlclose", "load-at-exit", "compile load compile", "probe"])
def test_another_thread_loads_or_unloads_the_driver(sandbox, steps):
    # The empty file hides the simulated NVML, which would load the driver early.
    (sandbox.root / "libnvidia-ml.so.1").touch()
    sandbox.libraries[:0] = [sandbox.root, sandbox.programs / "idle"]
    assert not warnings(sandbox.compare("beside_a_load", *steps.split()))


def test_calls_from_constructors_destructors_and_thread_exit(sandbox):
    sandbox.compare("early_and_late")
    sandbox.require_leak(1000)


@pytest.mark.parametrize("stack", ["small", "small=then-exit", "swapped", "deep", "no-unwind-data"])
def test_unusual_stack(sandbox, stack):
    assert "SUMMARY" in sandbox.compare("unusual_stacks", stack).stderr
    sandbox.require_leak(1000)
    (site,) = [site for site in sandbox.process()["sites"] if site["kind"] == "device_memory"]
    assert any(frame.get("function", "").startswith("Work") for frame in site["frames"])


def test_errno_and_dlerror_stay_pending(sandbox):
    assert sandbox.compare("workload", "pending-errors").stdout.count("libmissing.so") == 6


def test_program_built_with_address_sanitizer(sandbox):
    if not (sandbox.programs / "workload_address").exists():
        pytest.skip("this build has no AddressSanitizer program")
    done = sandbox.compare("workload_address", "start", "stacks=100", "leak=1000")
    assert "SUMMARY" in done.stderr
    assert "Sanitizer" not in done.stderr
    sandbox.require_leak(1000)


@pytest.mark.parametrize("position", [0, 1], ids=["before", "after"])
@pytest.mark.parametrize("other", ["jemalloc", "interposer"])
def test_beside_another_preload(sandbox, other, position):
    library = "libinterposer.so" if other == "interposer" else ctypes.util.find_library(other)
    if not library:
        pytest.skip("libjemalloc2 is not installed")
    sandbox.preloads.insert(position, library)
    assert (
        "SUMMARY"
        in sandbox.compare("workload", "start", "leak=1000", "stacks=100", "exit=5", status=5).stderr
    )
    sandbox.require_leak(1000)


def test_plugins_at_reused_addresses_keep_their_own_names(sandbox):
    sandbox.compare("plugin_host", "load=libcuda.so.1", "alternate=1000")
    sites = [site for site in sandbox.process()["sites"] if site["kind"] == "device_memory"]
    found = {site["frames"][site["blame"]]["module"].rpartition("/")[2]: site["bytes"] for site in sites}
    assert found == {"libleak_1000.so": 500 * 1000, "libleak_3000.so": 500 * 3000}


@pytest.mark.parametrize(
    "steps",
    [
        "start descriptors signals work descriptors signals",
        "start close-from=3 open=a open=b work descriptors",
        "start close-from=2 open=a open=b work descriptors",
        "close-from=2 open=a start work",
        "close-from=2 start work open=a",
        "watch-children start work",
        "watch-children=ignore start work",
        "daemon start work",
        "fork-inside-loader start work",
        "start spawn-while-allocating work",
    ],
)
def test_service(sandbox, steps):
    assert warnings(sandbox.compare("service", *steps.split())) == []
    sandbox.require_leak(1000)


@pytest.mark.parametrize("steps", ["chdir=/ start work", "start chdir=/ work"])
def test_relative_output_folder_is_not_moved_by_chdir(sandbox, steps):
    sandbox.compare("service", *steps.split(), env={"CUDALEDGER_OUTPUT": "../ledgers"})
    sandbox.require_leak(1000)


def test_parent_of_a_daemon_has_exited(sandbox):
    sandbox.compare("service", "start", "work", "daemon")
    sandbox.require_leak(1000)


@pytest.mark.parametrize("program", ["/nowhere", "/bin/true"])
def test_vforked_child_does_not_end_the_parents_ledger(sandbox, program):
    sandbox.compare("service", "start", f"vfork={program}", "work", "kill", status=-signal.SIGKILL)
    process = sandbox.process()
    assert (process["state"], unreleased(process, "device_memory")) == ("died", 1000)


def test_exit_from_a_signal_handler(sandbox):
    sandbox.use_bare_driver()
    sandbox.compare("exit_in_handler", "1000", status=7)
    for delay in range(1000, 21000, 500):
        shutil.rmtree(sandbox.ledgers)
        done = sandbox.run("exit_in_handler", str(delay))
        assert (done.returncode, done.stdout) == (7, "joined\n")
        assert "SUMMARY" in done.stderr
        assert set(gaps(sandbox.process())) <= {"interrupted"}


@pytest.mark.parametrize(("step", "summaries"), [("fork-worker", 1), ("fork-worker=threads", 0)])
def test_a_forked_worker_with_threads_exits_without_waiting_for_a_summary(sandbox, step, summaries):
    assert sandbox.compare("service", step).stderr.count("SUMMARY") == summaries
    sandbox.require_leak(1000)
