"""watch follows processes in a terminal or a pipe, and always gives the terminal back."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pytest

from harness.product import TIMEOUT_SECONDS, wait_for
from harness.scripted_process import SERVICE

ENTER, LEAVE, HOME = "\x1b[?1049h", "\x1b[?1049l", "\x1b[H"
# As a shell does: the command is a foreground job of the terminal, which Ctrl-Z can stop.
SHELL = ["setsid", "--ctty", "bash", "--norc", "-m", "-c"]


class Screen:
    def __init__(self):
        self.master, self.slave = pty.openpty()
        self.resize(24, 80)
        self.modes = termios.tcgetattr(self.slave)
        self.unread = b""

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def until(self, text):
        """Return the output up to the next `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.master], [], [], TIMEOUT_SECONDS)[0], self.unread
            self.unread += os.read(self.master, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def frame(self):
        """Return the next frame's lines, without the last."""
        self.until(HOME)
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", self.until("\x1b[J")).splitlines()

    def restored(self):
        return termios.tcgetattr(self.slave) == self.modes


@pytest.fixture
def watch(product):
    @contextlib.contextmanager
    def start(*arguments, script='exec "$@"', **variables):
        screen = Screen()
        variables = product.environment({"TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": ""} | variables)
        line = [*SHELL, script, "bash", product.tool, "watch", *arguments]
        with subprocess.Popen(
            line, env=variables, stdin=screen.slave, stdout=screen.slave, stderr=screen.slave
        ) as child:
            try:
                yield child, screen
            finally:
                child.kill()
                os.close(screen.master)
                os.close(screen.slave)

    return start


def test_it_resizes_at_once_and_quits_on_q(scripted, watch):
    steps = "start cache event first second plugin"
    with scripted.start(steps), watch("--interval", "1000", scripted.ledgers) as (child, screen):
        assert any("1.0 MiB" in line and "service.c:10 Cache" in line for line in screen.frame())
        assert not screen.restored()
        for rows, columns in ((10, 40), (2, 5), (50, 200)):
            screen.resize(rows, columns)
            lines = screen.frame()
            assert len(lines) == rows - 1
            assert max(map(len, lines)) <= columns
        for columns in (60, 40, 24, 14, 200):
            screen.resize(50, columns)
            lines = screen.frame()
            assert any("service.c:10" in line for line in lines), lines
        assert any("device_memory" in line for line in lines)
        os.write(screen.master, b"xq")
        screen.until(LEAVE)
        assert (child.wait(TIMEOUT_SECONDS), screen.restored()) == (0, True)


def test_watch_waits_shows_growth_first_and_ends_with_the_process(scripted, watch):
    with watch("--interval", "0.1", scripted.ledgers) as (child, screen):
        assert "Waiting" in screen.frame()[0]
        with scripted.start("start cache cache") as service:

            def first_row_grows():
                service.do("event")
                rows = [line for line in screen.frame() if re.match("GROWING|steady|too soon", line)]
                return rows and re.match(r"GROWING .* \+[\d.,]+/\w+ [▁▂].*█ +\S+ Event", rows[0])

            wait_for(first_row_grows)
            service.kill()
        screen.until(LEAVE)
        assert "running" not in screen.until("Event")
        assert (child.wait(TIMEOUT_SECONDS), screen.restored()) == (0, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal(number, watch, tmp_path):
    with watch(tmp_path) as (child, screen):
        screen.frame()
        child.send_signal(number)
        screen.until(LEAVE)
        assert (child.wait(TIMEOUT_SECONDS), screen.restored()) == (-number, True)


def test_ctrl_z_returns_the_terminal_to_the_shell(watch, tmp_path):
    with watch("--interval", "1000", tmp_path, script='"$@"; echo prompt; read; fg') as (child, screen):
        screen.frame()
        os.write(screen.master, b"\x1a")
        assert LEAVE in screen.until("prompt")
        assert screen.restored()
        os.write(screen.master, b"\n")
        screen.until(ENTER)
        assert "Waiting" in screen.frame()[0]
        os.write(screen.master, b"q")
        screen.until(LEAVE)
        assert (child.wait(TIMEOUT_SECONDS), screen.restored()) == (0, True)


def test_no_colour_and_no_utf8(scripted, watch):
    with (
        scripted.start("start cache"),
        watch("--interval", "0.1", scripted.ledger, NO_COLOR="1", LC_ALL="C") as (_, screen),
    ):
        output = screen.until("steady") + screen.until("q quits")
        assert output.isascii()
        assert not re.search(r"\x1b\[[0-9;]*m", output)


def test_plain_lines_for_several_processes(scripted, product):
    with scripted.start("start cache") as first, scripted.start("start event") as second:
        done = product.cli("watch", "--count", "3", "--interval", "0.01", scripted.ledgers)
    assert (done.returncode, done.stderr, "\x1b" in done.stdout) == (0, "", False)
    assert len(re.findall(rf"^{first.pid} .*:10 Cache$", done.stdout, re.MULTILINE)) == 3
    assert len(re.findall(rf"^{second.pid} .*:11 Event$", done.stdout, re.MULTILINE)) == 3
    # They have ended, so once is enough.
    assert product.cli("watch", scripted.ledgers).stdout.count("VERDICT") == 1


def test_a_pipe_gets_the_last_view_once(scripted, product):
    with scripted.start("start cache") as service:
        line = [product.tool, "watch", "--interval", "0.01", scripted.ledgers]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as watcher:
            assert "is running" in watcher.stdout.readline()
            service.kill()
            assert watcher.stdout.read().count("was killed") == 1


def test_bad_input(product, tmp_path):
    (tmp_path / "text.ledger").write_text("no")
    for cause, arguments in {
        "not a cudaledger ledger": [tmp_path / "text.ledger"],
        "No such file": [tmp_path / "no/such/folder"],
        "no ledger yet": ["--count", "1", tmp_path / "later"],
        "--interval": ["--interval", "nan"],
        "--count": ["--count", "0"],
    }.items():
        done = product.cli("watch", *arguments)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_the_caller_tells_a_leak_from_a_cache_that_shares_its_wrapper(scripted, product):
    wrapper = "static void Take(void) { cuMemAlloc_v2(&made, 4096); } static void Cache(void) { Take(); }"
    lines = [wrapper if "void Cache" in line else line for line in SERVICE.splitlines()]
    scripted.deploy("\n".join(lines).replace("cuEventCreate(&made, 0);", "Take();"))
    with scripted.start("start cache cache", env={"RANK": "3", "WORLD_SIZE": "4"}) as service:

        def view():
            return product.cli("watch", "--count", "1", scripted.ledgers).stdout

        wait_for(lambda: service.do("event") or "GROWING" in view())
        text = view()
    assert text.startswith("rank 3, pid")
    assert re.search(r"It grows at \S*service.c:10, called from \S*service.c:11\.", text), text
    assert re.findall(r"(?m)^(GROWING|steady) .* from (\w+)$", text) == [
        ("GROWING", "Event"),
        ("steady", "Cache"),
    ]
