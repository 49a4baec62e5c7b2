"""What the plain preload prints at the first CUDA call and at exit."""

import os
import platform
import shlex
import shutil
import subprocess

import pytest

from harness.hosts import warnings

PLAIN = "For names and lines"


def copy_preload(host, folder):
    folder.mkdir(parents=True)
    host.preloads = [shutil.copy(host.product.preload, folder)]


def place_analyzer(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("name", ["plain", "with space", "it's $HOME"])
def test_first_call_prints_a_command_that_reads_the_ledger(host, name):
    folder = host.root / name
    done = host.run("workload", "start", "leak=1", "kill", env={"CUDALEDGER_OUTPUT": str(folder)})
    (line,) = done.stderr.splitlines()
    assert shlex.split(line[line.index("cudaledger report") :])[2:] == [
        str(path) for path in folder.iterdir()
    ]


def test_quiet(host):
    assert host.compare("workload", "start", "leak=1000", env={"CUDALEDGER_QUIET": "1"}).stderr == ""
    host.require_leak(1000)


@pytest.mark.parametrize("alone", [False, True], ids=["with-analyzer", "copied-alone"])
def test_summary_comes_once_after_all_destructors(host, alone):
    if alone:
        copy_preload(host, host.root / "a" / "b")
    done = host.compare("early_and_late")
    before, _, summary = done.stderr.partition("the library's destructor")
    assert "the program's destructor" in before
    assert done.stderr.count("SUMMARY") == summary.count("SUMMARY") == 1
    assert (PLAIN in summary) == alone
    assert ("1 x device_memory, 1000 bytes" if alone else "early_and_late.c:") in summary
    assert ("early_and_late+0x" in summary) == alone


def test_status_is_the_programs_own_whatever_was_found(host):
    done = host.compare("workload", "start", "leak=1000", env={"CUDALEDGER_ERROR_EXITCODE": "9"})
    assert done.stderr.count("SUMMARY") == 1


def test_without_libunwind(host):
    copy_preload(host, host.root / "a" / "b")
    (host.root / f"libunwind-{platform.machine()}.so.8").write_text("not a library")
    host.libraries.insert(0, host.root)
    done = host.compare("odd_stacks", "deep", "swapped", "no-unwind-data", "small")
    assert warnings(done) == []
    assert done.stderr.count("odd_stacks+0x") > 8
    assert b"libgcc" in next(host.ledgers.iterdir()).read_bytes()
    host.require_leak(4000)


@pytest.mark.parametrize("script", ["exit 1", "kill -SEGV $$", "exec /nowhere"])
def test_broken_analyzer_gives_way_to_the_plain_summary(host, script):
    copy_preload(host, host.root / "a" / "b")
    place_analyzer(host.root / "a" / "b" / "cudaledger", script)
    assert PLAIN in host.compare("service", "watch-children", "start").stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file of another user's")
def test_analyzer_of_another_user_is_not_run(host):
    copy_preload(host, host.root / "a" / "b")
    analyzer = host.root / "a" / "b" / "cudaledger"
    place_analyzer(analyzer, "echo stand-in")
    assert "stand-in" in host.run("workload", "start").stderr
    os.chown(analyzer, 1, 1)
    assert PLAIN in host.run("workload", "start").stderr


def test_standard_error_is_a_pipe_that_nobody_reads(host):
    reader, writer = os.pipe()
    os.close(reader)
    env = host.environment({"LD_PRELOAD": str(host.product.preload)})
    command = [host.programs / "workload", "start", "leak=1000", "exit=3"]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=writer, text=True)
    os.close(writer)
    assert (done.returncode, done.stdout) == (3, "start\nleak\n")
    host.require_leak(1000)


def test_a_lone_preload_gives_counts_and_no_verdict(host):
    copy_preload(host, host.root / "a" / "b")
    # To the preload alone, what NCCL hands out looks like what it keeps.
    library = shutil.copy(host.programs / "libfirst_twin.so", host.root / "libnccl.so.2")
    done = host.compare("plugin_host", f"load={library}", "call=Work")
    assert "SUMMARY: 0 sites with findings; 2 other live handles not judged" in done.stderr
    assert "no leaks" not in done.stderr
