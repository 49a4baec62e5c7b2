"""A ledger keeps its names and lines after a redeploy, and saving them never damages it."""

import hashlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.product import wait_for
from harness.report import blamed_lines
from harness.sandbox import IN_NAMESPACE, can_mount
from harness.scripted_process import PLUGIN, SERVICE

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


def under_run(scripted, steps):
    return scripted.start(steps, before=[scripted.product.tool, "run", "--"], preload=False)


def read(scripted, *arguments):
    (process,) = scripted.product.report(*arguments)
    assert process["complete"], process["gaps"]
    return process


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("way", ["run", "exit", "snapshot"])
def test_a_copy_reads_the_same_without_the_binaries(way, size, scripted, product, tmp_path):
    if size == "large":
        scripted.deploy(SERVICE + WIDE)
    copy = tmp_path / "copy.ledger"
    with under_run(scripted, "") if way == "run" else scripted.start("") as service:
        service.do(STEPS + " extra")
        if way == "snapshot":
            assert product.cli("snapshot", scripted.ledger, "-o", copy).returncode == 0
        else:
            service.finish()
            shutil.copy(scripted.ledger, copy)
    before = read(scripted, copy)
    assert blamed_lines(before) == LINES
    scripted.deploy("\n" + SERVICE, "\n" + PLUGIN)
    assert read(scripted, copy) == before
    scripted.remove()
    assert read(scripted, copy) == before
    assert product.cli("snapshot", copy, "-o", tmp_path / "again.ledger").returncode == 0
    assert read(scripted, tmp_path / "again.ledger")["sites"] == before["sites"]


def test_symbols_survive_a_redeploy_and_a_kill_of_run(scripted):
    with under_run(scripted, "start plugin") as service:
        wait_for(lambda: b"attached" in scripted.ledger.read_bytes())
        service.kill()
    scripted.remove()
    assert blamed_lines(read(scripted, scripted.ledger)) == {"Start": 9, "Plugin": 3}


def test_run_resolves_stacks_that_were_first_seen_after_a_redeploy(scripted):
    with under_run(scripted, "start") as service:
        scripted.remove()
        service.do("cache")
        os.kill(service.pid, signal.SIGKILL)
        assert "service.c:10" in service.finish()
    assert blamed_lines(read(scripted, scripted.ledger)) == {"Start": 9, "Cache": 10}


def test_a_running_process_gives_its_replaced_program(scripted, product, tmp_path):
    with scripted.start("start cache") as service:
        scripted.deploy("\n" + SERVICE)
        assert product.cli("snapshot", scripted.ledger, "-o", tmp_path / "copy.ledger").returncode == 0
        service.finish()
    for ledger in (tmp_path / "copy.ledger", scripted.ledger):
        assert blamed_lines(read(scripted, ledger)) == {"Start": 9, "Cache": 10}


def test_saving_leaves_the_duration_of_a_killed_process(scripted, product):
    with scripted.start(STEPS) as service:
        service.kill()
    later = scripted.ledger.stat().st_mtime_ns + 3600 * 10**9
    os.utime(scripted.ledger, ns=(later, later))
    before = read(scripted, scripted.ledger)
    assert product.cli("exit-summary", scripted.ledger).returncode == 0
    scripted.remove()
    after = read(scripted, scripted.ledger)
    assert blamed_lines(after) == LINES
    assert (after["state"], after["duration"]) == ("died", before["duration"])
    assert scripted.ledger.stat().st_mtime_ns == later


def test_better_debug_files_beat_saved_names(scripted, tmp_path):
    (tmp_path / "debug").mkdir()
    shutil.copy(scripted.program, tmp_path / "debug")
    subprocess.run(["strip", "--strip-debug", scripted.program], check=True)
    with scripted.start("start cache") as service:
        service.finish()
    scripted.remove()
    assert blamed_lines(read(scripted, scripted.ledger)) == {"Start": None, "Cache": None}
    assert blamed_lines(read(scripted, "--debug-dir", tmp_path / "debug", scripted.ledger)) == {
        "Start": 9,
        "Cache": 10,
    }


def test_a_thread_that_extends_the_ledger_during_the_summary_is_not_harmed(scripted):
    scripted.deploy(SERVICE + WIDE + BUSY)
    with scripted.start("start extra plugin") as service:
        service.finish()
    process = read(scripted, scripted.ledger)
    assert (process["state"], blamed_lines(process)["Event"]) == ("exited", 11)


def test_a_ledger_that_grows_over_its_symbols_stays_consistent(scripted, product):
    scripted.deploy(SERVICE + WIDE)
    with scripted.start("start extra") as service:
        size = scripted.ledger.stat().st_size
        assert product.cli("exit-summary", scripted.ledger).returncode == 0
        with_symbols = scripted.ledger.stat().st_size
        assert with_symbols > size
        while scripted.ledger.stat().st_size < 2 * with_symbols:
            service.do("extra")
        service.finish()
    scripted.remove()
    assert blamed_lines(read(scripted, scripted.ledger)) == {"Start": 9, "Event": 11}


def test_symbols_that_do_not_fit_the_size_limit_are_left_out(scripted):
    scripted.deploy(SERVICE + WIDE)
    with scripted.start("start extra", env={"CUDALEDGER_MAX_SIZE": "256K"}) as service:
        assert "service.c:11" in service.finish()
    assert scripted.ledger.stat().st_size == 256 << 10


def test_a_disk_that_fills_during_the_save_costs_only_the_symbols(scripted, tmp_path):
    if not can_mount():
        pytest.skip("needs mount namespaces")
    scripted.deploy(SERVICE + WIDE)
    scripted.ledgers.mkdir()
    before = [*IN_NAMESPACE, "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"', scripted.ledgers]
    with scripted.start("start extra", before=before, env={"CUDALEDGER_NO_HISTORY": "1"}) as service:
        folder = Path(f"/proc/{service.pid}/root{scripted.ledgers}")
        (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - 4096))
        with next(folder.glob("*.ledger")).open("rb") as ledger:
            assert "service.c:11" in service.finish()
            (tmp_path / "copy.ledger").write_bytes(ledger.read())
    assert blamed_lines(read(scripted, tmp_path / "copy.ledger")) == {"Start": 9, "Event": 11}
    scripted.remove()
    assert blamed_lines(read(scripted, tmp_path / "copy.ledger")) == {None: None}


def test_damaged_symbols_give_offsets_and_a_warning(scripted):
    with scripted.start("start cache") as service:
        service.finish()
    content = bytearray(scripted.ledger.read_bytes())
    content[content.index(b"attached") + 40] ^= 1
    scripted.ledger.write_bytes(content)
    scripted.remove()
    process = read(scripted, scripted.ledger)
    assert blamed_lines(process) == {None: None}
    assert any("cannot be found" in note for note in process["notes"])
