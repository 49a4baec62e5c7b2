"""A ledger keeps its names and lines after a redeploy, and saving them costs it nothing."""

import hashlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.hosts import IN_NAMESPACE, can_mount
from harness.puppet import PLUGIN, SERVICE, blamed, wait_for

STEPS = "start cache event plugin misuse"
LINES = {"Start": 9, "Cache": 10, "Event": 11, "Plugin": 3}
# Too many names, which do not compress, for the room in the header's block.
NAMES = ["f" + hashlib.sha512(bytes([n])).hexdigest() for n in range(256)]
WIDE = "".join(f"static void {name}(void) {{ Event(); }}\n" for name in NAMES)
WIDE += "void Extra(void) {" + "".join(f"{name}();" for name in NAMES) + "}\n"
BUSY = """\
#include <pthread.h>
static void* Make(void* unused) {
  cuCtxSetCurrent(context);
  for (int i = 0; i < 300000; ++i) cuEventCreate(&unused, 0), i % 32 || usleep(100);
  return 0;
}
void Plugin(void) { pthread_t thread; pthread_create(&thread, 0, Make, 0); }
"""


def under_run(puppet, steps):
    return puppet.start(steps, before=[puppet.product.tool, "run", "--"], preload=False)


def read(puppet, *arguments):
    (process,) = puppet.product.report(*arguments)
    assert process["complete"], process["gaps"]
    return process


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("way", ["run", "exit", "snapshot"])
def test_a_copy_reads_the_same_without_the_binaries(way, size, puppet, product, tmp_path):
    if size == "large":
        puppet.deploy(SERVICE + WIDE)
    copy = tmp_path / "copy.ledger"
    with under_run(puppet, "") if way == "run" else puppet.start("") as service:
        service.do(STEPS + " extra")
        if way == "snapshot":
            assert product.cli("snapshot", puppet.ledger, "-o", copy).returncode == 0
        else:
            service.finish()
            shutil.copy(puppet.ledger, copy)
    before = read(puppet, copy)
    assert blamed(before) == LINES
    puppet.deploy("\n" + SERVICE, "\n" + PLUGIN)
    assert read(puppet, copy) == before
    puppet.remove()
    assert read(puppet, copy) == before
    assert product.cli("snapshot", copy, "-o", tmp_path / "again.ledger").returncode == 0
    assert read(puppet, tmp_path / "again.ledger")["sites"] == before["sites"]


def test_run_outlasts_a_redeploy_and_its_own_death(puppet):
    with under_run(puppet, "start plugin") as service:
        wait_for(lambda: b"attached" in puppet.ledger.read_bytes())
        service.kill()
    puppet.remove()
    assert blamed(read(puppet, puppet.ledger)) == {"Start": 9, "Plugin": 3}


def test_run_resolves_stacks_that_were_first_seen_after_a_redeploy(puppet):
    with under_run(puppet, "start") as service:
        puppet.remove()
        service.do("cache")
        os.kill(service.pid, signal.SIGKILL)
        assert "service.c:10" in service.finish()
    assert blamed(read(puppet, puppet.ledger)) == {"Start": 9, "Cache": 10}


def test_a_running_process_gives_its_replaced_program(puppet, product, tmp_path):
    with puppet.start("start cache") as service:
        puppet.deploy("\n" + SERVICE)
        assert product.cli("snapshot", puppet.ledger, "-o", tmp_path / "copy.ledger").returncode == 0
        service.finish()
    for ledger in (tmp_path / "copy.ledger", puppet.ledger):
        assert blamed(read(puppet, ledger)) == {"Start": 9, "Cache": 10}


def test_saving_leaves_the_duration_of_a_killed_process(puppet, product):
    with puppet.start(STEPS) as service:
        service.kill()
    later = puppet.ledger.stat().st_mtime_ns + 3600 * 10**9
    os.utime(puppet.ledger, ns=(later, later))
    before = read(puppet, puppet.ledger)
    assert product.cli("exit-summary", puppet.ledger).returncode == 0
    puppet.remove()
    after = read(puppet, puppet.ledger)
    assert blamed(after) == LINES
    assert (after["state"], after["duration"]) == ("died", before["duration"])
    assert puppet.ledger.stat().st_mtime_ns == later


def test_better_debug_files_beat_saved_names(puppet, tmp_path):
    (tmp_path / "debug").mkdir()
    shutil.copy(puppet.program, tmp_path / "debug")
    subprocess.run(["strip", "--strip-debug", puppet.program], check=True)
    with puppet.start("start cache") as service:
        service.finish()
    puppet.remove()
    assert blamed(read(puppet, puppet.ledger)) == {"Start": None, "Cache": None}
    assert blamed(read(puppet, "--debug-dir", tmp_path / "debug", puppet.ledger)) == {"Start": 9, "Cache": 10}


def test_a_thread_that_extends_the_ledger_during_the_summary_is_not_harmed(puppet):
    puppet.deploy(SERVICE + WIDE + BUSY)
    with puppet.start("start extra plugin") as service:
        service.finish()
    process = read(puppet, puppet.ledger)
    assert (process["state"], blamed(process)["Event"]) == ("exited", 11)


def test_a_ledger_that_grows_over_its_symbols_stays_whole(puppet, product):
    puppet.deploy(SERVICE + WIDE)
    with puppet.start("start extra") as service:
        size = puppet.ledger.stat().st_size
        assert product.cli("exit-summary", puppet.ledger).returncode == 0
        with_symbols = puppet.ledger.stat().st_size
        assert with_symbols > size
        while puppet.ledger.stat().st_size < 2 * with_symbols:
            service.do("extra")
        service.finish()
    puppet.remove()
    assert blamed(read(puppet, puppet.ledger)) == {"Start": 9, "Event": 11}


def test_symbols_that_do_not_fit_the_size_limit_are_left_out(puppet):
    puppet.deploy(SERVICE + WIDE)
    with puppet.start("start extra", env={"CUDALEDGER_MAX_SIZE": "256K"}) as service:
        assert "service.c:11" in service.finish()
    assert puppet.ledger.stat().st_size == 256 << 10


def test_a_disk_that_fills_during_the_save_costs_only_the_symbols(puppet, tmp_path):
    if not can_mount():
        pytest.skip("needs mount namespaces")
    puppet.deploy(SERVICE + WIDE)
    puppet.ledgers.mkdir()
    before = [*IN_NAMESPACE, "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"', puppet.ledgers]
    with puppet.start("start extra", before=before, env={"CUDALEDGER_NO_HISTORY": "1"}) as service:
        folder = Path(f"/proc/{service.pid}/root{puppet.ledgers}")
        (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - 4096))
        with next(folder.glob("*.ledger")).open("rb") as ledger:
            assert "service.c:11" in service.finish()
            (tmp_path / "copy.ledger").write_bytes(ledger.read())
    assert blamed(read(puppet, tmp_path / "copy.ledger")) == {"Start": 9, "Event": 11}
    puppet.remove()
    assert blamed(read(puppet, tmp_path / "copy.ledger")) == {None: None}


def test_damaged_symbols_give_offsets_and_a_warning(puppet):
    with puppet.start("start cache") as service:
        service.finish()
    content = bytearray(puppet.ledger.read_bytes())
    content[content.index(b"attached") + 40] ^= 1
    puppet.ledger.write_bytes(content)
    puppet.remove()
    process = read(puppet, puppet.ledger)
    assert blamed(process) == {None: None}
    assert any("cannot be found" in note for note in process["notes"])
