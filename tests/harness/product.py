"""Runs programs under the built or installed cudaledger, and reads its JSON reports."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Command = Sequence[str | Path]
Completed = subprocess.CompletedProcess[str]

TIMEOUT_SECONDS = 180
PYTHON = [sys.executable, "-B"]
QUIET = {"CUDALEDGER_QUIET": "1"}


@dataclass(frozen=True)
class Outcome:
    """How `cudaledger run` ended, and the JSON report on its ledgers."""

    status: int
    stdout: str
    stderr: str
    ledgers: Path
    processes: list[Json]

    @property
    def process(self) -> Json:
        assert len(self.processes) == 1, f"wanted one process, got {len(self.processes)}\n{self.stderr}"
        return self.processes[0]


@dataclass(frozen=True)
class Product:
    """The cudaledger under test, and the driver and emulator on which it runs test programs."""

    tool: Path
    preload: Path
    # The simulated driver's folder, or None for the machine's own driver.
    sim: Path | None
    emulator: list[str] = field(default_factory=list)
    report_options: list[str] = field(default_factory=list)

    @property
    def heap(self) -> Path:
        return self.preload.with_name("libcudaledger_heap.so")

    def environment(self, extra: Mapping[str, str] | None = None, cuda: str | None = None) -> dict[str, str]:
        """Return a test program's variables. `cuda` names an older simulated driver, such as "cuda-10.0"."""
        ours = ("CUDALEDGER_", "CUDASIM_", "SCENARIO_")
        variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        variables["SCENARIO_EMULATOR"] = shlex.join(self.emulator)
        # Or any test of the heap's estimates would fail now and then, by chance.
        variables["CUDALEDGER_HEAP_SEED"] = "1"
        if self.sim:
            folders = [self.sim / cuda if cuda else None, self.sim, variables.get("LD_LIBRARY_PATH")]
            variables["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders if folder)
        return variables | dict(extra or {})

    def cli(self, *arguments: str | Path, env: Mapping[str, str] | None = None) -> Completed:
        """Run the analyzer with any arguments."""
        return execute([self.tool, *arguments], self.environment(env))

    def run_alone(
        self, command: Command, work: Path, *, env: Mapping[str, str] | None = None, cuda: str | None = None
    ) -> Completed:
        """Run a test program without `cudaledger run`; `env` may still set LD_PRELOAD."""
        return execute([*self.emulator, *command], self.environment(env, cuda), work)

    def record(self, command: Command, work: Path, **env: str) -> Path:
        """Run a test program under the preload alone, and return the folder of its ledgers.

        There is no summary at exit, so the ledgers have no saved symbols.
        """
        variables = {"LD_PRELOAD": str(self.preload), "CUDALEDGER_OUTPUT": str(work / "ledgers")}
        done = self.run_alone(command, work, env=variables | QUIET | env)
        assert done.returncode == 0, done.stdout + done.stderr
        return work / "ledgers"

    def export(self, ledgers: Path, form: str, *options: str | Path) -> Path:
        """Write the report in a format to a file beside the ledgers' folder, and return that file."""
        path = ledgers.with_suffix(f".{form}")
        done = self.cli("report", "--format", form, "-o", path, *options, ledgers)
        assert done.returncode == 0, done.stderr
        return path

    def json_report(self, *arguments: str | Path) -> Json:
        """Return the whole JSON report on the given ledgers or folders."""
        done = self.cli("report", "--format", "json", *self.report_options, *arguments)
        assert done.returncode == 0, f"report ended with status {done.returncode}\n{done.stderr}"
        return dict(json.loads(done.stdout))

    def report(self, *arguments: str | Path) -> list[Json]:
        """Return only the processes of the JSON report."""
        return list(self.json_report(*arguments)["processes"])

    def run(
        self,
        command: Command,
        work: Path,
        *,
        options: Command = (),
        env: Mapping[str, str] | None = None,
        cuda: str | None = None,
    ) -> Outcome:
        """Run a test program in `work` under `cudaledger run`, then report on its ledgers, if any."""
        ledgers = work / "ledgers"
        line: Command = [self.tool, "run", "-o", ledgers, *options, "--", *self.emulator, *command]
        done = execute(line, self.environment(env, cuda), work)
        processes = self.report(ledgers) if any(ledgers.glob("*.ledger")) else []
        return Outcome(done.returncode, done.stdout, done.stderr, ledgers, processes)


def execute(command: Command, env: Mapping[str, str], work: Path | None = None) -> Completed:
    """Like subprocess.run, but a timeout also ends the command's children."""
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=work, env=env, stdin=nothing, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as child:
        try:
            stdout, stderr = child.communicate(timeout=TIMEOUT_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(child.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def run_concurrently(
    run: Callable[[str], Outcome], names: Collection[str], workers: int | None = None
) -> dict[str, Outcome]:
    """Call `run` with each name, by default with all at once. For programs that mostly sleep."""
    with ThreadPoolExecutor(workers or len(names)) as pool:
        return dict(zip(names, pool.map(run, names), strict=True))
