"""A slow report shows its progress on a terminal, and erases it afterwards."""

import os
import pty
import select
import subprocess

from harness.product import TIMEOUT_SECONDS

CLEAR = b"\r\x1b[K"


def read_until(terminal, text):
    output = b""
    while text not in output:
        assert select.select([terminal], [], [], TIMEOUT_SECONDS)[0], output
        output += os.read(terminal, 65536)
    return output


def test_a_report_that_waits_for_its_input_shows_progress_and_clears_it(sandbox):
    assert sandbox.run("workload", "start", "leak=1000").returncode == 0
    rules = sandbox.root / "rules"
    os.mkfifo(rules)
    master, slave = pty.openpty()
    command = ["setsid", "--ctty", sandbox.product.tool, "report", "--suppressions", rules, sandbox.ledgers]
    env = sandbox.environment({"TERM": "xterm", "NO_COLOR": "1"})
    with subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=env) as child:
        try:
            assert read_until(master, b" s").startswith(CLEAR + b"cudaledger: reading, ")
            rules.write_text("# None.\n")
            before, _, report = read_until(master, b"SUMMARY").rpartition(CLEAR)
            assert child.wait(TIMEOUT_SECONDS) == 0
        finally:
            child.kill()
            os.close(master)
            os.close(slave)
    assert b"\n" not in before
    assert b"workload" in report.splitlines()[0]
