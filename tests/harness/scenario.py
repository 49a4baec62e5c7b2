"""Reads a scenario's directives and EXPECT comments, which tests/scenarios/README.md describes."""

import re
import signal
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.paths import SCENARIOS

BUILDS = ["static", "shared", "per-thread"]
OLDER_BUILDS = {"cuda-10.0": 10000, "cuda-11.4": 11040}
DIRECTIVES = {
    "BUILDS",
    "CUDA",
    "ENV",
    "LINK",
    "ONLY",
    "OPTIONS",
    "PLUGIN",
    "PROCESSES",
    "RUNTIMES",
    "SIGNAL",
    "TWIN",
}


@dataclass(frozen=True)
class Expectation:
    # 0 in a stripped program, whose report has no lines.
    line: int
    conditions: str


@dataclass(frozen=True)
class Scenario:
    source: Path

    @property
    def name(self) -> str:
        return f"{self.source.parent.name}/{self.source.stem}"

    @cached_property
    def _directives(self) -> dict[str, list[str]]:
        found = dict(re.findall(r"^// ([A-Z]+):(.*)$", self.source.read_text(), re.MULTILINE))
        if unknown := found.keys() - DIRECTIVES:
            raise ValueError(f"{self.source}: unknown directive {', '.join(sorted(unknown))}")
        return {name: words.split() for name, words in found.items()}

    def directive(self, name: str) -> list[str]:
        return self._directives.get(name, [])

    @property
    def oldest_cuda(self) -> int:
        """The oldest version that it runs on, in the form of CUDA_VERSION."""
        major, minor = (self.directive("CUDA") or ["12.0"])[0].split(".")
        return int(major) * 1000 + int(minor) * 10

    @property
    def builds(self) -> list[str]:
        older = [build for build, version in OLDER_BUILDS.items() if version >= self.oldest_cuda]
        return (self.directive("BUILDS") or BUILDS) + older

    @property
    def needs_gpu(self) -> bool:
        return self.source.suffix == ".cu"

    @property
    def needs_simulation(self) -> bool:
        return self.directive("ONLY") == ["simulated"]

    @property
    def has_twin(self) -> bool:
        return bool(self.expectations) and self.directive("TWIN") != ["none"]

    @property
    def mostly_sleeps(self) -> bool:
        return "frame_clock.h" in self.source.read_text()

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, _, value in (word.partition("=") for word in self.directive("ENV"))}

    @property
    def status(self) -> int:
        names = self.directive("SIGNAL")
        return 128 + signal.Signals[names[0]] if names else 0

    @property
    def states(self) -> list[str]:
        """The state of each process in the report, in alphabetical order."""
        children = int((self.directive("PROCESSES") or ["1"])[0]) - 1
        return ["died" if self.status else "exited"] + ["exited"] * children

    @cached_property
    def expectations(self) -> list[Expectation]:
        stripped = "-s" in self.directive("LINK")
        found: list[Expectation] = []
        waiting: list[str] = []
        for number, line in enumerate(self.source.read_text().splitlines(), 1):
            code, marker, conditions = line.partition("// EXPECT ")
            if marker:
                waiting.append(conditions)
            if code.strip():
                found += [Expectation(0 if stripped else number, text) for text in waiting]
                waiting.clear()
        return found


def all_scenarios() -> list[Scenario]:
    return [Scenario(source) for source in sorted(SCENARIOS.glob("*/*")) if source.suffix in (".cc", ".cu")]


def find_scenario(name: str) -> Scenario:
    """Return the scenario with a name such as "core/runtime_calls"."""
    (scenario,) = (each for each in all_scenarios() if each.name == name)
    return scenario


def header_version(include: Path) -> int:
    """Return the CUDA_VERSION of the toolkit headers in a folder."""
    found = re.search(r"^#define CUDA_VERSION (\d+)", (include / "cuda.h").read_text(), re.MULTILINE)
    if not found:
        raise ValueError(f"{include}/cuda.h defines no CUDA_VERSION")
    return int(found[1])
