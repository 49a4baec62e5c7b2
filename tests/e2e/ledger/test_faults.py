"""When the ledger cannot be kept as asked, the program goes on, is warned once, and gets its summary."""

import os
import re
import stat

import pytest

from harness.report import blamed_frame, gaps, unreleased
from harness.sandbox import warnings

WORK = ["workload", "start", "leak=1000"]
# Enough live handles that the ledger has to grow many times.
GROW = "hold=50000"


def require_warning(done, *phrases):
    (warning,) = warnings(done)
    assert all(phrase in warning for phrase in phrases), warning
    assert "SUMMARY" in done.stderr


def require_counted(sandbox, gap, events):
    process = sandbox.process()
    assert not process["complete"]
    assert list(gaps(process)) == [gap]
    assert 0 < unreleased(process, "event", "count") <= events
    assert unreleased(process, "device_memory") == 1000


def test_missing_folder_is_made(sandbox):
    folder = sandbox.ledgers / "a" / "b"
    assert warnings(sandbox.compare(*WORK, env={"CUDALEDGER_OUTPUT": str(folder)})) == []
    sandbox.require_leak(1000, folder)


@pytest.mark.parametrize("mask", ["000", "277"])
def test_ledger_is_private(sandbox, mask):
    sandbox.ledgers.mkdir()
    sandbox.setup = [f"umask {mask}"]
    sandbox.compare(*WORK)
    assert [stat.S_IMODE(path.stat().st_mode) for path in sandbox.ledgers.iterdir()] == [0o600]


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ("rm -rf ../ledgers && touch ../ledgers", "Not a directory"),
        ("mount -t tmpfs -o ro none ../ledgers", "Read-only file system"),
        ("mount -t tmpfs -o size=64k none ../ledgers", "No space left on device"),
    ],
)
def test_unusable_folder_falls_back_to_the_default(sandbox, setup, cause):
    sandbox.ledgers.mkdir()
    sandbox.isolate()
    sandbox.setup = [*sandbox.setup, setup]
    require_warning(sandbox.compare(*WORK), str(sandbox.ledgers), cause, "/var/tmp/cudaledger-0")
    sandbox.require_leak(1000, sandbox.default_folder)


def test_no_usable_folder_keeps_the_ledger_in_memory(sandbox):
    sandbox.isolate()
    sandbox.setup = [f"mount -t tmpfs -o ro none {folder}" for folder in ("/var/tmp", "/dev/shm")]
    done = sandbox.compare(*WORK, GROW, env={"CUDALEDGER_OUTPUT": ""})
    require_warning(done, "Read-only file system", "in memory")
    assert re.search("50,?000", done.stderr)


@pytest.mark.parametrize(("name", "cause"), [("network", "could crash"), ("unmappable", "No such device")])
def test_folder_that_cannot_hold_a_mapping_gets_the_ledger_at_exit(sandbox, name, cause):
    sandbox.isolate()
    sandbox.preloads.append("libfake_file_system.so")
    folder = sandbox.root / name
    require_warning(sandbox.compare(*WORK, GROW, env={"CUDALEDGER_OUTPUT": str(folder)}), cause)
    sandbox.require_leak(1000, folder)
    assert len(list(folder.iterdir())) == 1
    assert list(sandbox.default_folder.iterdir()) == []


def test_signals_from_a_scheduler_do_not_keep_run_from_moving_the_ledger(sandbox, product):
    sandbox.isolate()
    sandbox.preloads = ["libfake_file_system.so"]
    folder = sandbox.root / "network"
    script = '"$@"; (while kill $PPID; do :; done) >/dev/null 2>&1 &'
    command = ["sh", "-c", script, "sh", sandbox.programs / WORK[0], *WORK[1:], GROW, "kill"]
    sandbox.run(product.tool, "run", "-o", folder, "--", *command)
    assert sandbox.process(folder)["state"] == "died"


@pytest.mark.parametrize("parent", [[], ["sh", "-c", '"$@"; exit 0', "sh"]], ids=["command", "child"])
def test_run_brings_a_killed_processs_ledger_to_a_network_folder(sandbox, product, parent):
    sandbox.isolate()
    sandbox.preloads = ["libfake_file_system.so"]
    folder = sandbox.root / "network"
    command = [*parent, sandbox.programs / WORK[0], *WORK[1:], GROW, "kill"]
    done = sandbox.run(product.tool, "run", "-o", folder, "--", *command)
    require_warning(done, "could crash", "until the process ends")
    (ledger,) = folder.iterdir()
    assert done.stderr.endswith(f"Ledger: {ledger}\n")
    assert stat.S_IMODE(ledger.stat().st_mode) == 0o600
    process = sandbox.process(folder)
    assert (process["state"], process["complete"]) == ("died", True)
    assert sorted(site["count"] for site in process["sites"] if site["kind"] != "primary_context") == [
        1,
        50000,
    ]
    assert list(sandbox.default_folder.iterdir()) == []


def test_run_leaves_a_killed_processs_ledger_if_the_network_folder_is_full(sandbox, product):
    sandbox.isolate()
    sandbox.preloads = ["libfake_file_system.so"]
    (sandbox.root / "network").mkdir()
    script = 'mount -t tmpfs -o size=64k none ../network && "$@" >/dev/null; ls -A ../network'
    command = [product.tool, "run", "-o", "../network", "--", sandbox.programs / WORK[0], *WORK[1:], "kill"]
    done = sandbox.run("sh", "-c", script, "sh", *command)
    assert done.stdout == ""
    assert "Ledger: /var/tmp/cudaledger-0/" in done.stderr
    assert sandbox.process(sandbox.default_folder)["complete"]


def test_disk_fills_during_the_run(sandbox):
    sandbox.ledgers.mkdir()
    sandbox.isolate()
    sandbox.setup = [*sandbox.setup, "mount -t tmpfs -o size=1m none ../ledgers"]
    done = sandbox.compare(*WORK, GROW)
    require_warning(done, "incomplete", "No space left on device")


def test_file_size_limit_below_an_empty_ledger(sandbox):
    sandbox.isolate()
    sandbox.setup = [*sandbox.setup, "ulimit -f 8"]
    require_warning(sandbox.compare(*WORK), "ulimit -f", "in memory")
    assert list(sandbox.ledgers.iterdir()) == []


def test_file_size_limit_reached_during_the_run(sandbox):
    sandbox.setup = ["ulimit -f 1024"]
    require_warning(sandbox.compare(*WORK, GROW), "incomplete", "File too large")
    require_counted(sandbox, "cannot_grow", 50000)


def test_size_limit(sandbox):
    done = sandbox.compare(*WORK, GROW, "pairs=1000", "stacks=5000", env={"CUDALEDGER_MAX_SIZE": "512K"})
    require_warning(done, "incomplete", "CUDALEDGER_MAX_SIZE")
    require_counted(sandbox, "size_limit", 56000)
    assert [path.stat().st_size for path in sandbox.ledgers.iterdir()] == [512 << 10]


def test_running_out_of_descriptors_for_a_moment(sandbox):
    done = sandbox.compare(*WORK, "hold-without-descriptors=50000", GROW)
    require_warning(done, "incomplete", "Too many open files")
    assert " 0 events" not in done.stderr
    process = sandbox.process()
    # Recording goes on as soon as there is a descriptor.
    assert [site["count"] for site in process["sites"] if site["kind"] == "event"] == [50000]
    (missed,) = process["unrecorded"]
    assert (missed["kind"], blamed_frame(missed)["function"]) == ("event", "HoldWithoutDescriptors")


@pytest.mark.parametrize("spare_kib", [0, 16, 256, 1024, 1536, 1800, 2048, 3072, 4096])
@pytest.mark.parametrize("late", [False, True], ids=["from-the-start", "after-the-first-call"])
def test_address_space_limit(sandbox, spare_kib, late):
    sandbox.isolate()
    sandbox.use_bare_driver()
    steps = [f"limit-memory={spare_kib}", "start"]
    done = sandbox.compare("workload", *(reversed(steps) if late else steps), "hold=200000", "stacks=2000")
    assert len(warnings(done)) == 1, done.stderr
    assert "no leaks" not in done.stderr.lower()
    assert "SUMMARY" in done.stderr or "nothing is tracked" in done.stderr


@pytest.mark.parametrize("after", ["pairs=1", GROW], ids=["same-size", "growing"])
def test_ledger_deleted_during_the_run(sandbox, after):
    done = sandbox.compare(*WORK, "shell=rm -rf ../ledgers", after, "leak=1000")
    require_warning(done, "deleted")
    assert "2 device buffers" in done.stderr


def test_folder_moved_during_the_run(sandbox):
    done = sandbox.compare(*WORK, "shell=! test -e ../ledgers || mv ../ledgers ../moved", GROW)
    assert warnings(done) == []
    assert str(sandbox.root / "moved") in done.stderr
    sandbox.require_leak(1000, sandbox.root / "moved")
    assert unreleased(sandbox.process(sandbox.root / "moved"), "event", "count") == 50000


def test_equal_pids_share_a_folder(sandbox):
    sandbox.isolate()
    sandbox.wrapper = [*sandbox.wrapper, "--pid", "--fork", "--mount-proc"]
    if sandbox.run("true").returncode != 0:
        pytest.skip("needs PID namespaces with a /proc of their own")
    for size in (1000, 2000, 3000):
        assert warnings(sandbox.compare("workload", "start", f"leak={size}")) == []
    processes = [sandbox.product.report(ledger)[0] for ledger in sandbox.ledgers.iterdir()]
    assert sorted((p["pid"], unreleased(p, "device_memory")) for p in processes) == [
        (1, size) for size in (1000, 2000, 3000)
    ]


@pytest.mark.parametrize("exists", [True, False], ids=["to-a-file", "dangling"])
def test_link_at_the_ledgers_name_is_not_followed(sandbox, exists):
    target = sandbox.root / "target"
    if exists:
        target.write_text("precious")
    sandbox.ledgers.mkdir()
    machine = os.uname().nodename.partition(".")[0]
    sandbox.setup = [f"ln -s {target} ../ledgers/workload.{machine}.$$.ledger"]
    sandbox.compare(*WORK)
    assert target.read_text() == "precious" if exists else not target.exists()
    (ledger,) = [path for path in sandbox.ledgers.iterdir() if not path.is_symlink()]
    assert ledger.name.endswith("-2.ledger")
    assert unreleased(sandbox.product.report(ledger)[0], "device_memory") == 1000


def test_link_at_the_default_folders_name_is_not_followed(sandbox):
    sandbox.isolate()
    sandbox.ledgers.mkdir()
    sandbox.default_folder.symlink_to(sandbox.ledgers)
    require_warning(sandbox.compare(*WORK, env={"CUDALEDGER_OUTPUT": ""}), "/dev/shm/cudaledger-0")
    assert list(sandbox.ledgers.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DEPTH", "many"),
        ("DEPTH", "0"),
        ("DEPTH", "-1"),
        ("DEPTH", "9" * 30),
        ("MAX_SIZE", "1"),
        ("MAX_SIZE", "2X\x1b[2J"),
        ("QUIET", "perhaps"),
        ("TOP", "some"),
        ("FAIL_ON", "nothing"),
        ("SUPPRESSIONS", "/nowhere"),
    ],
)
def test_bad_setting(sandbox, name, value):
    done = sandbox.compare(*WORK, env={f"CUDALEDGER_{name}": value})
    (warning,) = warnings(done)
    assert name in warning or value in warning
    assert "SUMMARY" in done.stderr
    assert "\x1b" not in done.stderr
    sandbox.require_leak(1000)


def test_output_folder_longer_than_any_path(sandbox):
    sandbox.isolate()
    require_warning(
        sandbox.compare(*WORK, env={"CUDALEDGER_OUTPUT": f"{sandbox.ledgers}{'/a' * 3000}"}), "too long"
    )
    sandbox.require_leak(1000, sandbox.default_folder)
    assert not sandbox.ledgers.exists()
