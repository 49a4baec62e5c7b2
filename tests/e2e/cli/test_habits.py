"""Command lines as users type them by habit, or with a slip."""

import fcntl
import gzip
import json
import os
import pty
import struct
import subprocess
import termios

import pytest

from harness.paths import FIXTURES
from harness.running import running


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("r.json", [], "{"),
        ("r.HTML", [], "<!doctype"),
        ("r.xml", [], "<?xml"),
        ("r.txt", ["--format", "JSON"], "{"),
        ("r.html", ["--format", "json"], "{"),
    ],
)
def test_the_format_follows_the_files_name(product, tmp_path, name, options, start):
    ledger = tmp_path / "a.ledger"
    ledger.write_bytes(gzip.decompress((FIXTURES / "golden/version-1.ledger.gz").read_bytes()))
    assert product.cli("report", *options, "-o", tmp_path / name, ledger).returncode == 0
    assert (tmp_path / name).read_text().lower().startswith(start)


def test_run_says_that_its_output_is_a_folder(product, tmp_path):
    done = product.cli("run", "-o", tmp_path / "r.html", "--report-file", tmp_path / "r.json", "true")
    assert "use --report-file" in done.stderr
    assert json.loads((tmp_path / "r.json").read_text())["processes"] == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("./app -n 1", "`cudaledger run -- ./app -n 1`"),
        ("python train.py", "`cudaledger run -- python train.py`"),
        ("reprot", "`cudaledger report`"),
        ("snap", "`cudaledger snapshot`"),
        ("help wacth", "`cudaledger watch`"),
        ("app.ledger", "`cudaledger report app.ledger`"),
        ("4242", "`cudaledger attach 4242`"),
        ("run --dpeth 5 true", "--depth?"),
        ("report x --supressions=y", "--suppressions?"),
    ],
)
def test_a_slip_gets_a_suggestion(product, typed, meant):
    done = product.cli(*typed.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert f"Did you mean {meant}" in done.stderr


def test_help_is_a_command(product):
    assert product.cli("help").stdout == product.cli("--help").stdout
    assert product.cli("help", "run").stdout == product.cli("run", "--help").stdout


def test_an_empty_value_does_not_swallow_the_program(product):
    assert (
        product.cli("run", "--output=", "--depth", "5", "echo", "--output=", "--x").stdout
        == "--output= --x\n"
    )


def test_a_pid_and_a_folder_stand_for_a_ledger(product, program, tmp_path):
    with running(product, [program("programs/attach_service")], tmp_path) as launcher:
        (process,) = product.report(str(launcher.pid))
        assert product.cli("watch", "--interval", "5s", "-n", "1", str(process["pid"])).returncode == 0
        folder = os.path.dirname(process["ledger"])
        assert product.cli("snapshot", folder, "-o", tmp_path / "copy").returncode == 0
    assert product.report(tmp_path / "copy")[0]["pid"] == process["pid"]


def test_a_size_may_have_a_fraction(product):
    assert product.cli("env", "--max-size", "1.5G").returncode == 0
    assert product.cli("env", "--max-size", "0.25M").returncode == 0
    for size in ("0.24M", "64.1G", "1.5", "1.xG", ".G"):
        assert product.cli("env", "--max-size", size).returncode == 2


def test_help_fits_the_terminal(product):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    env = product.environment({"TERM": "xterm"})
    with subprocess.Popen([product.tool, "run", "--help"], stdout=terminal, env=env), open(screen) as shown:
        wanted, words = product.cli("run", "--help").stdout.split(), []
        while len(words) < len(wanted):
            line = shown.readline()
            assert len(line.rstrip()) <= 80
            words += line.split()
    os.close(terminal)
    assert words == wanted


def test_a_script_without_its_interpreter(product, tmp_path, monkeypatch):
    (tmp_path / "train.py").touch()
    monkeypatch.chdir(tmp_path)
    assert "did you mean `python train.py`?" in product.cli("run", "train.py").stderr
