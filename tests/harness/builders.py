"""Turns a scenario into a command: CMake's simulated build of it, or a fresh one from nvcc."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness.paths import ROOT
from harness.scenario import OLDER_BUILDS, Scenario, header_version


class UnavailableError(Exception):
    """This machine or toolkit cannot run the scenario."""


def require_version(scenario: Scenario, include: Path) -> None:
    if scenario.oldest_cuda > header_version(include):
        raise UnavailableError(f"needs the headers of CUDA {scenario.directive('CUDA')[0]}")


def command_for(scenario: Scenario, program: Path) -> list[Path]:
    return [program, program.with_suffix(".plugin.so")] if scenario.directive("PLUGIN") else [program]


def has_gpu() -> bool:
    # In another process, so that this one holds nothing of the GPU's while it forks.
    probe = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0))"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False).returncode == 0


def configured_headers(build_dir: Path) -> Path:
    """Return the CUDA include folder that a build tree uses."""
    cache = (build_dir / "CMakeCache.txt").read_text()
    return Path(re.findall(r"^CUDALEDGER_CUDA_INCLUDE_DIR:\w+=(.*)$", cache, re.MULTILINE)[0])


@dataclass(frozen=True)
class Simulated:
    build_dir: Path

    def build(self, scenario: Scenario, build: str) -> list[Path]:
        if scenario.needs_gpu:
            raise UnavailableError("needs a GPU: run scripts/gpu-test.sh")
        require_version(scenario, configured_headers(self.build_dir))
        return command_for(scenario, self.build_dir / "scenarios" / build / scenario.name)


@dataclass(frozen=True)
class Nvcc:
    output: Path
    # The headers and libraries of a runtime other than nvcc's own.
    include: Path | None = None
    lib: Path | None = None

    def build(self, scenario: Scenario, build: str) -> list[Path]:
        nvcc = shutil.which("nvcc")
        if not nvcc:
            raise UnavailableError("nvcc is not on the PATH")
        if scenario.needs_simulation or build in OLDER_BUILDS:
            raise UnavailableError("needs the simulated driver")
        if scenario.needs_gpu and self.lib:
            raise UnavailableError("nvcc compiles kernels only for its own runtime")
        toolkit = Path(nvcc).resolve().parents[1]
        if (headers := self.include or toolkit / "include").joinpath("cuda.h").exists():
            require_version(scenario, headers)
        plugin_builder, plugin_build = self, build
        if majors := scenario.directive("RUNTIMES"):
            if [str(header_version(folder) // 1000) for folder in (headers, toolkit / "include")] != majors:
                raise UnavailableError(
                    f"needs the runtime of CUDA {majors[0]} and the nvcc of CUDA {majors[1]}"
                )
            plugin_builder, plugin_build = Nvcc(self.output), "static" if build == "static" else "shared"

        command = command_for(scenario, self.output / build / scenario.name)
        command[0].parent.mkdir(parents=True, exist_ok=True)
        line = [nvcc, "-std=c++17", "-g", "-O1", str(scenario.source), "-ldl"]
        compile_or_raise(
            [*line, *self._flags(toolkit, build), f"-o={command[0]}", *scenario.directive("LINK")]
        )
        if libraries := scenario.directive("PLUGIN"):
            line += [*plugin_builder._flags(toolkit, plugin_build), "-DPLUGIN", "-shared", "-Xcompiler=-fPIC"]
            compile_or_raise([*line, f"-o={command[1]}", *libraries])
        return command

    def _flags(self, toolkit: Path, build: str) -> list[str]:
        flags = [f"-I{folder}" for folder in (ROOT, ROOT / "include", self.include) if folder]
        for folder in filter(None, (self.lib, toolkit / "lib64")):
            flags += [f"-L{folder}", f"-Xlinker=-rpath,{folder}"]
        flags.append(f"-L{toolkit}/lib64/stubs")
        if build == "per-thread":
            flags.append("--default-stream=per-thread")
        if not self.lib:
            return [*flags, "-cudart=shared" if build == "shared" else "-cudart=static"]
        # By its full name, so that a missing file cannot be replaced with nvcc's own runtime unnoticed.
        pattern = "libcudart.so.*" if build == "shared" else "libcudart_static.a"
        runtime = min(self.lib.glob(pattern), default=None)
        if not runtime:
            raise UnavailableError(f"{self.lib} has no {pattern}")
        return [*flags, "-cudart=none", "-cudadevrt=none", f"-l:{runtime.name}", "-lrt", "-lpthread"]


def compile_or_raise(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if missing := re.search(r"cannot find -l(\w+)", done.stderr):
        raise UnavailableError(f"lib{missing[1]} is not installed")
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}\n{done.stderr}")
