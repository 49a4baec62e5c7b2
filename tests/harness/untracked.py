"""A program that runs without the preload until its input ends, for a test to attach to."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.product import TIMEOUT_SECONDS, Command, Product


@dataclass
class Untracked:
    child: "subprocess.Popen[str]"

    @property
    def pid(self) -> str:
        return str(self.child.pid)

    def tell(self, line: str) -> None:
        """Send a line, and wait for one in return."""
        assert self.child.stdin
        assert self.child.stdout
        print(line, file=self.child.stdin, flush=True)
        assert self.child.stdout.readline(), self.child.communicate()[1]


@contextmanager
def untracked(
    product: Product, command: Command, work: Path, env: Mapping[str, str] | None = None
) -> Iterator[Untracked]:
    """Wait until it prints "ready". At the end it must print "whole", and nothing on stderr, and succeed."""
    pipe, variables = subprocess.PIPE, product.environment(env)
    with subprocess.Popen(
        command,
        cwd=work,
        env=variables,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        text=True,
        start_new_session=True,
    ) as child:
        try:
            assert child.stdout
            assert "ready\n" in iter(child.stdout.readline, ""), child.communicate()[1]
            yield Untracked(child)
            stdout, stderr = child.communicate(timeout=TIMEOUT_SECONDS)
            ending = (child.returncode, stdout.split()[-1:], stderr)
            assert ending == (0, ["whole"], ""), ending
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
