"""What the plain preload prints at the first CUDA call and at exit."""

import os
import platform
import shlex
import shutil
import subprocess

import pytest

from harness.sandbox import warnings

PLAIN = "For names and lines"


def copy_preload(sandbox, folder):
    folder.mkdir(parents=True)
    sandbox.preloads = [shutil.copy(sandbox.product.preload, folder)]


def place_analyzer(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("name", ["plain", "with space", "it's $HOME"])
def test_first_call_prints_a_command_that_reads_the_ledger(sandbox, name):
    folder = sandbox.root / name
    done = sandbox.run("workload", "start", "leak=1", "kill", env={"CUDALEDGER_OUTPUT": str(folder)})
    (line,) = done.stderr.splitlines()
    assert shlex.split(line[line.index("cudaledger report") :])[2:] == [
        str(path) for path in folder.iterdir()
    ]


def test_quiet(sandbox):
    assert sandbox.compare("workload", "start", "leak=1000", env={"CUDALEDGER_QUIET": "1"}).stderr == ""
    sandbox.require_leak(1000)


@pytest.mark.parametrize("alone", [False, True], ids=["with-analyzer", "copied-alone"])
def test_summary_comes_once_after_all_destructors(sandbox, alone):
    if alone:
        copy_preload(sandbox, sandbox.root / "a" / "b")
    done = sandbox.compare("early_and_late")
    before, _, summary = done.stderr.partition("the library's destructor")
    assert "the program's destructor" in before
    assert done.stderr.count("SUMMARY") == summary.count("SUMMARY") == 1
    assert (PLAIN in summary) == alone
    assert ("1 x device_memory, 1000 bytes" if alone else "early_and_late.c:") in summary
    assert ("early_and_late+0x" in summary) == alone


def test_status_is_the_programs_own_whatever_was_found(sandbox):
    done = sandbox.compare("workload", "start", "leak=1000", env={"CUDALEDGER_ERROR_EXITCODE": "9"})
    assert done.stderr.count("SUMMARY") == 1


def test_without_libunwind(sandbox):
    copy_preload(sandbox, sandbox.root / "a" / "b")
    (sandbox.root / f"libunwind-{platform.machine()}.so.8").write_text("not a library")
    sandbox.libraries.insert(0, sandbox.root)
    done = sandbox.compare("unusual_stacks", "deep", "swapped", "no-unwind-data", "small")
    assert warnings(done) == []
    assert done.stderr.count("unusual_stacks+0x") > 8
    assert b"libgcc" in next(sandbox.ledgers.iterdir()).read_bytes()
    sandbox.require_leak(4000)


@pytest.mark.parametrize("script", ["exit 1", "kill -SEGV $$", "exec /nowhere"])
def test_broken_analyzer_falls_back_to_the_plain_summary(sandbox, script):
    copy_preload(sandbox, sandbox.root / "a" / "b")
    place_analyzer(sandbox.root / "a" / "b" / "cudaledger", script)
    assert PLAIN in sandbox.compare("service", "watch-children", "start").stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file of another user's")
def test_analyzer_of_another_user_is_not_run(sandbox):
    copy_preload(sandbox, sandbox.root / "a" / "b")
    analyzer = sandbox.root / "a" / "b" / "cudaledger"
    place_analyzer(analyzer, "echo stand-in")
    assert "stand-in" in sandbox.run("workload", "start").stderr
    os.chown(analyzer, 1, 1)
    assert PLAIN in sandbox.run("workload", "start").stderr


def test_standard_error_is_a_pipe_that_nobody_reads(sandbox):
    reader, writer = os.pipe()
    os.close(reader)
    env = sandbox.environment({"LD_PRELOAD": str(sandbox.product.preload)})
    command = [sandbox.programs / "workload", "start", "leak=1000", "exit=3"]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=writer, text=True)
    os.close(writer)
    assert (done.returncode, done.stdout) == (3, "start\nleak\n")
    sandbox.require_leak(1000)


def test_the_preload_alone_gives_counts_and_no_verdict(sandbox):
    copy_preload(sandbox, sandbox.root / "a" / "b")
    # To the preload alone, what NCCL hands out looks like what it keeps.
    library = shutil.copy(sandbox.programs / "libleak_1000.so", sandbox.root / "libnccl.so.2")
    done = sandbox.compare("plugin_host", f"load={library}", "call=Work")
    assert "SUMMARY: 0 sites with findings; 2 other live handles not judged" in done.stderr
    assert "no leaks" not in done.stderr
