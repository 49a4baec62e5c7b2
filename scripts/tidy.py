#!/usr/bin/env python3
"""Runs clang-tidy on a build tree's C++ sources, or on those named: tidy.py BUILD [FILE...].

Most of its time goes into the standard headers, so one folder's sources for one target are checked as one
unit. If that does not compile, as when two of them use one private name, they are checked one by one.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Without these the static analyzer takes longer than all other checks together.
ANALYZER_LIMITS = "c++-stdlib-inlining=false,max-nodes=10000"
Unit = dict[str, str]


def parts_of(unit: Unit) -> list[Unit]:
    """Return the sources that one of CMake's unity files includes, or else the unit itself."""
    if Path(unit["file"]).parent.name != "Unity":
        return [unit]
    sources = re.findall(r'#include "(.*)"', Path(unit["file"]).read_text())
    return [{**unit, "command": unit["command"].replace(unit["file"], s), "file": s} for s in sources]


def groups_of(build: Path, named: set[Path]) -> list[list[Unit]]:
    # What the build compiles several times with other options is checked once.
    commands: list[Unit] = json.loads((build / "compile_commands.json").read_text())
    parts = [part for unit in reversed(commands) for part in parts_of(unit)]
    units = {Path(unit["file"]): unit for unit in parts if unit["file"].endswith(".cc")}
    groups: dict[tuple[Path, str], list[Unit]] = {}
    for source, unit in sorted(units.items()):
        if not named or source in named:
            target = re.search(r"CMakeFiles/(\S+?)\.dir/", unit["command"])
            groups.setdefault((source.parent, target[1] if target else source.name), []).append(unit)
    return sorted(groups.values(), key=len, reverse=True)


def tidy(unit: Unit, folder: Path) -> subprocess.CompletedProcess[str]:
    (folder / "compile_commands.json").write_text(json.dumps([unit]))
    options = [f"--config-file={ROOT / '.clang-tidy'}", "--quiet"]
    options += ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"]
    options += [f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", ANALYZER_LIMITS)]
    command = ["clang-tidy", "-p", str(folder), *options, unit["file"]]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def check(group: list[Unit], folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    if len(group) > 1:
        # Under this name, the static analyzer treats the included sources as the main file.
        source = folder / "UnifiedSource.cc"
        source.write_text("".join(f'#include "{unit["file"]}"  // NOLINT\n' for unit in group))
        command = group[0]["command"].replace(group[0]["file"], str(source))
        results = [tidy({**group[0], "command": command, "file": str(source)}, folder)]
        if clash := re.search(r".*\[clang-diagnostic-error]", results[0].stdout):
            print(f"Checking a folder's files one by one, which is slower: {clash[0]}", flush=True)
            results = []
    results = results or [tidy(unit, folder) for unit in group]
    for result in results:
        print(re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stdout), end="", flush=True)
    return all(result.returncode == 0 for result in results)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    groups = groups_of(build, {Path(name).resolve() for name in sys.argv[2:]})
    folders = [build / "tidy" / str(number) for number in range(len(groups))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, groups, folders))) else 1


if __name__ == "__main__":
    sys.exit(main())
