"""Runs a program with and without the plain preload, and requires that it behaves the same."""

import functools
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness.product import Command, Completed, Json, Product, execute
from harness.report import unreleased

IN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]


@functools.cache
def can_mount() -> bool:
    probe = [*IN_NAMESPACE, "mount", "-t", "tmpfs", "none", "/var/tmp"]
    return bool(shutil.which("unshare")) and subprocess.run(probe, capture_output=True).returncode == 0


def files_in(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def warnings(done: Completed) -> list[str]:
    return [line for line in done.stderr.splitlines() if line.startswith("cudaledger: warning:")]


@dataclass
class Sandbox:
    """One test's folders, preloads and environment.

    A command's first word may name a program of tests/fixtures/programs.
    """

    product: Product
    programs: Path
    root: Path
    preloads: list[str | Path]
    # Folders searched for libraries before the simulated driver's.
    libraries: list[Path]
    # Shell commands that run, in the program's folder, just before it starts.
    setup: Sequence[str] = ()
    wrapper: Sequence[str] = ()
    settings: Mapping[str, str] = field(default_factory=dict)

    @property
    def ledgers(self) -> Path:
        return self.root / "ledgers"

    @property
    def default_folder(self) -> Path:
        return self.root / "var-tmp" / "cudaledger-0"

    def isolate(self) -> None:
        """Give the program mounts of its own, where /var/tmp and /dev/shm are folders of the test."""
        if not can_mount():
            pytest.skip("needs mount namespaces: `unshare --map-root-user --mount` failed")
        if any(path.is_relative_to("/var/tmp") for path in (self.root, self.programs)):
            pytest.skip("the build and the test's folder must be outside /var/tmp")
        self.wrapper = IN_NAMESPACE
        for name, place in (("var-tmp", "/var/tmp"), ("dev-shm", "/dev/shm")):
            (self.root / name).mkdir()
            self.setup = [*self.setup, f"mount --bind '{self.root / name}' {place}"]

    def use_bare_driver(self) -> None:
        self.libraries.insert(0, self.programs / "bare")

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        variables = self.product.environment(
            {"CUDALEDGER_OUTPUT": str(self.ledgers), **self.settings, **(extra or {})}
        )
        folders = [*self.libraries, variables["LD_LIBRARY_PATH"]]
        kept = {name: value for name, value in variables.items() if not name.startswith("SUDO_")}
        return kept | {"LD_LIBRARY_PATH": ":".join(map(str, folders))}

    def run(
        self, *command: str | Path, env: Mapping[str, str] | None = None, tracked: bool = True
    ) -> Completed:
        """Run under the plain preload, or if not `tracked` under the other preloads only."""
        work = self.root / ("with" if tracked else "without")
        work.mkdir(exist_ok=True)
        preloads = [p for p in self.preloads if tracked or not Path(p).name.startswith("libcudaledger")]
        program = self.programs / command[0]
        line: Command = [program if program.exists() else command[0], *command[1:]]
        script = " && ".join([*self.setup, 'export LD_PRELOAD="$0"', 'exec "$@"'])
        line = [*self.wrapper, "sh", "-c", script, ":".join(map(str, preloads)), *line]
        return execute(line, self.environment(env), work)

    def compare(
        self, *command: str | Path, env: Mapping[str, str] | None = None, status: int = 0
    ) -> Completed:
        """Require the same status, output and files with and without the preload; return the run with it."""
        plain, tracked = self.run(*command, env=env, tracked=False), self.run(*command, env=env)
        assert plain.returncode == status, f"even without the preload:\n{plain.stdout}{plain.stderr}"
        assert tracked.returncode == status, f"status {tracked.returncode}\n{tracked.stdout}{tracked.stderr}"
        assert tracked.stdout == plain.stdout, f"got\n{tracked.stdout}wanted\n{plain.stdout}"
        lines = iter(tracked.stderr.splitlines())
        assert all(line in lines for line in plain.stderr.splitlines()), f"lines are lost:\n{tracked.stderr}"
        assert files_in(self.root / "with") == files_in(self.root / "without"), "the files differ"
        return tracked

    def process(self, folder: Path | None = None) -> Json:
        """Return the report on the only ledger in a folder, by default the one asked for."""
        (ledger,) = (folder or self.ledgers).glob("*.ledger")
        (process,) = self.product.report(ledger)
        return process

    def require_leak(self, size: int, folder: Path | None = None) -> None:
        process = self.process(folder)
        assert (process["state"], process["gaps"], process["errors"]) == ("exited", [], []), process
        assert unreleased(process, "device_memory") == size, process["sites"]
