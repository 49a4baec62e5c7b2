"""The monitor threads record what a process holds, even while it is idle, and never disturb it."""

import json
import random
import signal
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.product import QUIET
from harness.sandbox import warnings

MIB = 1 << 20
CONTEXT = 524 * MIB
# Each makes the monitor threads use another way to keep their descriptors apart from the program's.
SECCOMP_PROFILES = {"plain": [], "no unshare": ["deny=unshare"], "no table": ["deny=unshare-and-close-range"]}
under_each_seccomp_profile = pytest.mark.parametrize(
    "seccomp", SECCOMP_PROFILES.values(), ids=SECCOMP_PROFILES.keys()
)


def history(sandbox):
    (ledger,) = sandbox.ledgers.glob("*.ledger")
    reader = sandbox.programs.parent / "tests" / "unit" / "print_history"
    found = json.loads(subprocess.run([reader, ledger], capture_output=True, check=True).stdout)
    assert found["damage"] == ""
    return found


def history_when(sandbox, condition):
    deadline = time.monotonic() + 60
    while not condition(found := history(sandbox)):
        assert time.monotonic() < deadline, found
        time.sleep(0.03)
    return found


def known(values):
    return [value for value in values if value is not None]


def on_device(found, name):
    return found["devices"].get("0", {}).get(name, {}).get("latest")


@contextmanager
def running(sandbox, *steps, env=None, until="start"):
    variables = sandbox.environment({**QUIET, **(env or {})})
    pipe = subprocess.PIPE
    command = [
        *sandbox.wrapper,
        "env",
        f"LD_PRELOAD={sandbox.product.preload}",
        sandbox.programs / "monitored",
        *steps,
    ]
    with subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, text=True) as child:
        try:
            assert f"{until}\n" in child.stdout
            yield child
        finally:
            child.kill()


def resume(child):
    child.stdin.write("\n")
    child.stdin.flush()


@under_each_seccomp_profile
def test_an_idle_program_is_sampled(sandbox, seccomp):
    steps = [*seccomp, "start", "leak=3", "wait", "touch=40", "open=25", "wait"]
    with running(sandbox, *steps, env={"CUDASIM_OTHERS_MIB_PER_SECOND": "100"}, until="leak") as child:
        before = history_when(sandbox, lambda h: on_device(h, "process") == CONTEXT + 4 * MIB)
        resume(child)
        wanted = before["descriptors"]["latest"] + 25
        history_when(sandbox, lambda h: wanted in h["descriptors"]["low"])
        found = history_when(
            sandbox, lambda h: any(o["bytes"] > o["first_bytes"] for o in h["devices"]["0"]["neighbours"])
        )
    assert before["descriptors"]["latest"] <= 5
    assert 40 * MIB <= found["resident"]["latest"] - before["resident"]["latest"] < 44 * MIB
    assert found["available"]["latest"] > 0
    assert found["descriptor_limit"] > wanted
    assert known(found["kinds"]["device_memory 0"]["bytes"]["low"])[-1] == 3 * MIB
    assert 3 * MIB in [known(site["bytes"]["low"])[-1] for site in found["sites"]]
    assert on_device(found, "used") > on_device(before, "used")
    assert found["devices"]["0"]["capacity"] == 80 << 30
    assert [other["pid"] for other in found["devices"]["0"]["neighbours"]] == [1]
    assert found["device"] == ["0 GPU-11111111-1111-1111-1111-111111111111 Simulated GPU"]
    assert (found["driver_version"], found["no_history"]) == (["0.0 (simulated)"], [])
    assert found["system"][0].startswith("Linux ")


@pytest.mark.parametrize("nvml", ["none", "no-figures", "no-processes", "no-sizes", "host-pids", "stranger"])
def test_a_value_that_nvml_does_not_give_is_missing(sandbox, nvml):
    # Only in a namespace of its own can a process have the same ID as another one.
    if nvml == "stranger":
        sandbox.wrapper = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
        if sandbox.run("true", tracked=False).returncode != 0:
            pytest.skip("needs PID namespaces")
    env = {"CUDASIM_NVML": nvml, "CUDASIM_OTHERS_MIB": "100"}
    with running(sandbox, "start", "wait", env=env):
        found = history_when(
            sandbox, lambda h: on_device(h, "used") == CONTEXT + 100 * MIB and h["spans"] > 8
        )
    assert found["devices"]["0"]["process"] == {"low": [], "mean": [], "latest": None}
    assert all(other["bytes"] == 100 * MIB for other in found["devices"]["0"]["neighbours"])


def history_with_other_processes(sandbox, env):
    """Return the history once it has device 0's use, and NVML has been asked about other processes."""
    with running(sandbox, "start", "leak=4", "wait", env={"CUDASIM_OTHERS_MIB": "100", **env}, until="leak"):
        since_us = history_when(sandbox, lambda h: on_device(h, "used") == CONTEXT + 104 * MIB)["latest_us"]
        return history_when(sandbox, lambda h: h["latest_us"] > since_us + 400_000)


def other_processes(found):
    return {other["pid"]: other["bytes"] // MIB for other in found["devices"]["0"]["neighbours"]}


@pytest.mark.parametrize("nvml", ["mig", "mig-privileged"])
def test_a_mig_instance_has_values_of_its_own(sandbox, nvml):
    found = history_with_other_processes(sandbox, {"CUDASIM_NVML": nvml})
    assert (on_device(found, "process"), other_processes(found)) == (CONTEXT + 4 * MIB, {1: 100})
    assert found["devices"]["0"]["capacity"] == 80 << 30
    assert found["device"] == ["0 MIG-11111111-1111-1111-1111-111111111111 Simulated GPU"]


def test_other_mig_instances_are_never_other_processes(sandbox):
    found = history_with_other_processes(sandbox, {"CUDASIM_NVML": "mig-unnamed"})
    assert (found["devices"]["0"]["capacity"], other_processes(found)) == (80 << 30, {})


@pytest.mark.parametrize(("nvml", "attribute"), [("mps", "1"), ("mps", "-1"), ("mps-twice", "1")])
def test_mps_clients_are_listed(sandbox, nvml, attribute):
    found = history_with_other_processes(sandbox, {"CUDASIM_NVML": nvml, "CUDASIM_MPS": attribute})
    assert (on_device(found, "process"), other_processes(found)) == (CONTEXT + 4 * MIB, {1: 100, 2: 30})


def test_an_old_driver_needs_no_functions_for_mig_mps_or_numa(sandbox):
    found = history_with_other_processes(
        sandbox, {"CUDASIM_NVML": "old", "CUDASIM_MPS": "-1", "CUDASIM_NUMA_NODE": "-1"}
    )
    assert (on_device(found, "process"), other_processes(found)) == (CONTEXT + 4 * MIB, {1: 100})
    assert found["device"][0].startswith("0 GPU-")


@pytest.mark.parametrize(
    ("env", "is_node"), [({"CUDASIM_NVML": "numa"}, True), ({"CUDASIM_NUMA_NODE": "1"}, True), ({}, False)]
)
def test_a_device_that_is_a_numa_node_is_recorded_as_one(sandbox, env, is_node):
    with running(sandbox, "start", "wait", env=env):
        history_when(sandbox, lambda h: on_device(h, "used"))
    # The end of a format::Reading: Quantity::kDeviceNumaNode, device 0, no ID, and 1 + 1 as a Counter.
    reading = struct.pack("<HhIQ", 20, 0, 0, 2 * 0x9E3779B97F4A7C15 % 2**64)
    assert (reading in next(sandbox.ledgers.glob("*.ledger")).read_bytes()) == is_node


GIB = 1 << 30
UNLIMITED = 0x7FFFFFFFFFFFF000
# The cgroups that the process can see, as (own limit, hierarchical limit, use); the limit and use to record.
CGROUPS = {
    "limit-outside-the-container": ({"": (UNLIMITED, 2 * GIB, GIB)}, 2 * GIB, GIB),
    "tighter-limit-outside": ({"": (8 * GIB, 2 * GIB, GIB), "a": (4 * GIB, 2 * GIB, MIB)}, 2 * GIB, GIB),
    "own-limit": ({"": (UNLIMITED, 8 * GIB, GIB), "a": (4 * GIB, 4 * GIB, MIB)}, 4 * GIB, MIB),
    "no-limit": ({"": (UNLIMITED, UNLIMITED, GIB)}, 0, None),
}


@pytest.mark.parametrize(("cgroups", "limit", "used"), CGROUPS.values(), ids=CGROUPS)
def test_cgroup_v1_limits(sandbox, cgroups, limit, used):
    sandbox.isolate()
    for name, (own, hierarchical, use) in cgroups.items():
        folder = sandbox.root / "cgroup" / "memory" / name
        folder.mkdir(parents=True)
        (folder / "memory.limit_in_bytes").write_text(f"{own}\n")
        (folder / "memory.usage_in_bytes").write_text(f"{use}\n")
        (folder / "memory.stat").write_text(f"cache 0\nhierarchical_memory_limit {hierarchical}\n")
    (sandbox.root / "membership").write_text("5:memory:/a\n0::/\n")
    sandbox.setup += [
        f"mount --bind '{sandbox.root}/cgroup' /sys/fs/cgroup",
        f"mount --bind '{sandbox.root}/membership' /proc/$$/cgroup",
    ]
    if sandbox.run("true", tracked=False).returncode != 0:
        pytest.skip("may not mount over /sys/fs/cgroup and /proc/PID/cgroup")
    assert sandbox.run("monitored", "start", "sleep=100", env=QUIET).returncode == 0
    found = history(sandbox)
    assert (found["cgroup_limit"], found["cgroup_used"]["latest"]) == (limit, used)


def test_an_integrated_gpu_is_known_as_one(sandbox):
    with running(sandbox, "start", "wait", env={"CUDASIM_NVML": "none", "CUDASIM_INTEGRATED": "1"}):
        found = history_when(sandbox, lambda h: h["devices"].get("0", {}).get("capacity"))
    assert (found["devices"]["0"]["integrated"], on_device(found, "used")) == (True, None)
    assert found["driver_version"] != []


def test_resident_memory_includes_what_a_context_maps_while_it_lives(sandbox):
    env = {"CUDASIM_CONTEXT_HOST_MIB": "10", "CUDASIM_CONTEXT_MAPPED_MIB": "30"}
    with running(sandbox, "start", "wait", "reset", "wait", env=env) as child:
        found = history_when(sandbox, lambda h: on_device(h, "process") and known(h["resident"]["low"])[2:])
        before = known(found["resident"]["low"])[0]
        assert 39 * MIB < found["resident"]["latest"] - before < 44 * MIB
        resume(child)
        history_when(sandbox, lambda h: h["resident"]["latest"] - before < 4 * MIB)


def test_pools_and_virtual_memory(sandbox):
    with running(sandbox, "start", "fill-pools=40", "map-twice=10", "wait", until="map-twice"):
        found = history_when(
            sandbox, lambda h: on_device(h, "process") == CONTEXT + 138 * MIB and on_device(h, "vmm")
        )
    assert (on_device(found, "pools"), on_device(found, "vmm")) == (128 * MIB, 10 * MIB)


def test_a_peak_between_samples_is_found(sandbox):
    sandbox.compare(
        "monitored", "start", "leak=5", "map-twice=10", "spike=100", "spike=90", "leak=7", env=QUIET
    )
    found = history(sandbox)
    assert (found["peak"], found["peak_holders"]) == (115 * MIB, [100 * MIB, 10 * MIB, 5 * MIB])


def test_a_stopped_process_has_no_values_meanwhile(sandbox):
    with running(sandbox, "start", "wait") as child:
        history_when(sandbox, lambda h: h["spans"] > 1)
        child.send_signal(signal.SIGSTOP)
        history_when(sandbox, lambda _: "\nState:\tT" in Path(f"/proc/{child.pid}/status").read_text())
        stopped_us = history(sandbox)["latest_us"]
        time.sleep(max(0.5, stopped_us / 5e6))
        child.send_signal(signal.SIGCONT)
        found = history_when(
            sandbox, lambda h: known(h["available"]["mean"][stopped_us // h["span_us"] + 3 :])
        )
    assert found["available"]["mean"][stopped_us // found["span_us"] + 2] is None


def test_a_kill_at_any_moment_leaves_a_consistent_history(sandbox):
    rng = random.Random(1)
    for _ in range(8):
        with running(sandbox, "start", "leak-forever"):
            history_when(
                sandbox, lambda h: any(h["kinds"].get("device_memory 0", {}).get("count", {}).get("low", []))
            )
            time.sleep(rng.uniform(0, 0.1))
        found = history(sandbox)
        all_series = [site["count"] for site in found["sites"]] + [found["kinds"]["device_memory 0"]["count"]]
        assert all(len(series["low"]) == found["spans"] for series in all_series)
        assert all(known(series["low"]) == sorted(known(series["low"])) for series in all_series)
        assert known(all_series[-1]["low"])[-1] > 0
        next(sandbox.ledgers.glob("*.ledger")).unlink()


@under_each_seccomp_profile
def test_descriptors_are_left_alone(sandbox, seccomp):
    steps = ["pipe", "start", "end-of-pipe", "child-files", "lowest-number=250", "replace-descriptors=100"]
    assert warnings(sandbox.compare("monitored", *seccomp, *steps)) == []


@under_each_seccomp_profile
def test_the_process_ends_with_the_programs_last_thread(sandbox, seccomp):
    done = sandbox.compare("monitored", *seccomp, "start", "end-threads")
    assert "buffered until exit" in done.stdout
    assert sandbox.process()["state"] == "exited"


def test_the_process_ends_with_its_last_thread_after_a_chroot(sandbox):
    sandbox.isolate()
    # The C library loads this for pthread_exit, which it no longer can in the new root.
    sandbox.preloads.append("libgcc_s.so.1")
    assert (
        "buffered until exit"
        in sandbox.compare("monitored", "start", "chroot", "end-threads", env=QUIET).stdout
    )


def test_a_real_time_program_has_a_history(sandbox):
    if sandbox.run("monitored", "real-time", tracked=False).returncode != 0:
        pytest.skip("may not use real-time scheduling")
    sandbox.compare("monitored", "real-time", "start", env=QUIET)
    assert history(sandbox)["no_history"] == []


def test_no_signal_goes_to_the_monitor_threads(sandbox):
    sandbox.compare("monitored", "start", "signals", env=QUIET)


@pytest.mark.parametrize("nvml", ["", "none"])
def test_no_context_is_made_and_nothing_destroyed_is_used(sandbox, nvml):
    sandbox.compare("monitored", "start", "churn=400", env={"CUDASIM_NVML": nvml, **QUIET})


@pytest.mark.parametrize("nvml", ["hangs", "slow-unload"])
def test_exit_neither_waits_for_nvml_nor_races_with_it(sandbox, nvml):
    sandbox.compare("monitored", "start", "sleep=150", env={"CUDASIM_NVML": nvml, **QUIET})


def test_sampling_goes_on_while_nvml_hangs(sandbox):
    with running(sandbox, "start", "leak=1", "wait", env={"CUDASIM_NVML": "hangs"}):
        found = history_when(
            sandbox, lambda h: MIB in [low for site in h["sites"] for low in site["bytes"]["low"]]
        )
    assert on_device(found, "process") is None


def test_no_thread_before_cuda_or_when_switched_off(sandbox):
    sandbox.compare("monitored", "threads", "start", "threads", env={"CUDALEDGER_NO_HISTORY": "1", **QUIET})
    found = history(sandbox)
    assert (found["spans"], found["no_history"]) == (0, ["CUDALEDGER_NO_HISTORY is set"])
    assert len(found["device"]) == 1


def test_a_program_that_may_start_no_thread_is_still_tracked(sandbox):
    assert sandbox.compare("monitored", "deny=threads", "start", "leak=1", env=QUIET).stderr == ""
    sandbox.require_leak(MIB)
    assert "no thread could be started" in history(sandbox)["no_history"][0]
