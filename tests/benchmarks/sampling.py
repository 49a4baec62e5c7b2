"""Runs programs under each tool, and lets them take turns."""

import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Samples = dict[str, list[float]]
Command = Sequence[str | Path]

NO_TOOL = "no tool"
MAX_WAIT_SECONDS = 300


class RunError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    prefix: Command = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    is_peer: bool = False

    def start(self, command: Command, folder: Path, **variables: str) -> "subprocess.Popen[bytes]":
        """Its ledger and its output go to `folder`."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CUDALEDGER_", "LD_PRELOAD"))}
        environment = {**inherited, **self.variables, **variables, "CUDALEDGER_OUTPUT": str(folder)}
        with open(folder / "log", "wb") as log:
            return subprocess.Popen(
                [*self.prefix, *command],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def failure(self, folder: Path) -> RunError:
        return RunError(f"{self.name}: {(folder / 'log').read_text(errors='replace')[-400:].strip()}")

    def run(self, command: Command) -> tuple[float, int]:
        """The nanoseconds that a command takes, and the most memory that it has, in bytes."""
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter_ns()
            process = self.start(command, Path(folder))
            _, process.returncode, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter_ns() - start
            if process.returncode != 0:
                raise self.failure(Path(folder))
            return elapsed, usage.ru_maxrss * 1024


@dataclass(frozen=True)
class Work:
    name: str
    size: int = 0
    threads: int = 1


class Worker:
    """A process that times workloads on request. It is killed at the end, since no tool's report is timed."""

    def __init__(self, tool: Tool, command: Command) -> None:
        self.tool = tool
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        # Named pipes pass through any tool. Opened both ways, they do not wait for the other end.
        pipes = [self.folder / "requests", self.folder / "answers"]
        for pipe in pipes:
            os.mkfifo(pipe)
        self._requests, self._answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        self.process = tool.start([*command, *pipes], self.folder)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        os.close(self._requests)
        os.close(self._answers)
        self._folder.cleanup()

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def ask(self, work: Work, seconds: float) -> None:
        os.write(self._requests, f"{work.name} {work.size} {work.threads} {seconds}\n".encode())

    def answer(self) -> float:
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        while not select.select([self._answers], [], [], 0.1)[0]:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise self.tool.failure(self.folder)
        return float(os.read(self._answers, 100))

    def time(self, work: Work, seconds: float) -> float:
        self.ask(work, seconds)
        return self.answer()

    def ledger(self) -> Path:
        for ledger in self.folder.glob("*.ledger"):
            return ledger
        raise RunError(f"{self.tool.name} wrote no ledger")


def time_google_case(tool: Tool, program: Path, work: Work, seconds: float) -> float:
    """Processor time, so that other work on the machine counts for less."""
    with tempfile.NamedTemporaryFile() as output:
        case = f"^{work.name}/{work.size}/threads:{work.threads}$"
        options = [f"filter={case}", f"min_time={seconds}", f"out={output.name}", "out_format=json"]
        tool.run([program, *(f"--benchmark_{option}" for option in options)])
        return float(json.load(output)["benchmarks"][0]["cpu_time"])


def interleave(samplers: Mapping[Tool, Callable[[], float]], seconds: float) -> Samples:
    """Takes rounds of one sample each, in alternating order. A slow or failed peer tool is skipped."""
    samples: Samples = {tool.name: [] for tool in samplers}
    spent = dict.fromkeys(samplers, 0.0)
    order = list(samplers)
    deadline = time.monotonic() + seconds
    while True:
        round_start = time.monotonic()
        for tool in list(order):
            if tool.is_peer and spent[tool] > seconds / len(samplers) / 2:
                continue
            start = time.monotonic()
            try:
                samples[tool.name].append(samplers[tool]())
            except RunError as error:
                if not tool.is_peer:
                    raise
                print(f"    failed under {error}", flush=True)
                order.remove(tool)
            spent[tool] += time.monotonic() - start
        order.reverse()
        if time.monotonic() + (time.monotonic() - round_start) / 2 > deadline:
            return {name: values for name, values in samples.items() if values}
