"""A program that runs under `cudaledger run` until its input ends."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.product import TIMEOUT_SECONDS, Command, Product


@dataclass
class Running:
    pid: int  # Of `cudaledger run`, which stands for the program in commands that take a PID.
    ledgers: Path
    # These are known once it has ended.
    status: int | None = None
    stdout: str = ""
    stderr: str = ""


@contextmanager
def running(
    product: Product, command: Command, work: Path, *options: str, env: Mapping[str, str] | None = None
) -> Iterator[Running]:
    """Start the program, and wait until it prints "ready". At the end, close its input and wait for it."""
    line: Command = [product.tool, "run", "-o", work / "ledgers", *options, "--", *command]
    pipe, variables = subprocess.PIPE, product.environment(env)
    with subprocess.Popen(
        line, cwd=work, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as child:
        program = Running(child.pid, work / "ledgers")
        try:
            assert child.stdout
            assert "ready\n" in iter(child.stdout.readline, ""), child.communicate()[1]
            yield program
            program.stdout, program.stderr = child.communicate(timeout=TIMEOUT_SECONDS)
            program.status = child.returncode
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
