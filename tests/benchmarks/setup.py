"""What every benchmark is given."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.sampling import Tool

MILLION = 1_000_000


@dataclass(frozen=True)
class Setup:
    analyzer: Path
    programs: Path
    no_tool: Tool
    preloads: list[Tool]
    with_heap: Tool
    with_holders: Tool
    gpu_peers: list[Tool]
    handles: int  # The large size, from which the others follow.

    @property
    def lean_driver(self) -> Path:
        return self.programs / "libcuda.so.1"

    @property
    def own(self) -> list[Tool]:
        return [self.no_tool, *self.preloads]
