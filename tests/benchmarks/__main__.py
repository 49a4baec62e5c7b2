"""Measures what cudaledger costs, beside no tool and its peers, and prints each result as it comes."""

import argparse
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.build import build
from benchmarks.sampling import NO_TOOL, RunError, Tool
from benchmarks.sections import SECTIONS
from benchmarks.setup import MILLION, Setup

ROOT = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark.sh", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all that can run)")
    add("--prefix", type=Path, default=ROOT / "build/default", help="an install prefix or a build tree")
    add("--programs", type=Path, help="where the workloads are built (default: benchmarks in the build tree)")
    add("--seconds", type=float, default=300, help="about how long to take (default: 300)")
    add("--compare", type=Path, action="append", default=[], metavar="LIBRARY", help="another preload")
    add("--handles", type=int, default=MILLION, help="the large size (default: a million)")
    add("--build-only", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section named {unknown.pop()}")
    if arguments.handles < 1000:
        parser.error("--handles must be at least 1000")
    return arguments


def gpu_name() -> str:
    if shutil.which("nvidia-smi") is None:
        return ""
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0"]
    result = subprocess.run(query, capture_output=True, text=True)
    return result.stdout.strip().replace(", ", ", driver ") if result.returncode == 0 else ""


def keep_to_one_processor_a_core() -> int:
    cores: dict[str, int] = {}
    for processor in sorted(os.sched_getaffinity(0), reverse=True):
        siblings = Path(f"/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(processor), processor)
    os.sched_setaffinity(0, cores.values())
    return len(cores)


def gpu_peers(programs: Path) -> list[Tool]:
    peers = []
    if (callbacks := programs / "gpu/empty_callbacks.so").exists():
        peers.append(Tool("empty CUPTI", variables={"CUDA_INJECTION64_PATH": str(callbacks)}, is_peer=True))
    else:
        print("CUPTI was not found, and is left out.")
    if shutil.which("compute-sanitizer"):
        peers.append(Tool("compute-sanitizer", ["compute-sanitizer", "--leak-check", "full"], is_peer=True))
        print("compute-sanitizer's figures include its checks of memory accesses.")
    else:
        print("compute-sanitizer was not found, and is left out.")
    return peers


def main() -> int:
    arguments = parse_arguments()
    # So that the workers are ended too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    prefix = arguments.prefix.resolve()
    libraries = {"cudaledger": prefix / "lib/libcudaledger.so"}
    libraries |= {library.stem: library.resolve() for library in arguments.compare}
    for needed in (prefix / "bin/cudaledger", *libraries.values()):
        if not needed.exists():
            raise SystemExit(f"benchmark: there is no {needed}. Build it, or pass --prefix.")
    in_tree = prefix / "benchmarks"
    programs = (arguments.programs or (in_tree if in_tree.exists() else ROOT / "build/benchmarks")).resolve()
    gpu = gpu_name()
    build(programs, bool(gpu))
    if arguments.build_only:
        return 0

    cores = keep_to_one_processor_a_core()
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    print(f"{processor[0]}, {cores} cores; {gpu or 'no GPU'}")
    print("Medians of n turns, ± half the distance between the quartiles. Calls are 30 frames deep.")
    if cores < 8:
        print("The 8 threads must share cores here.")
    preloads = [Tool(name, variables={"LD_PRELOAD": str(path)}) for name, path in libraries.items()]
    both = f"{libraries['cudaledger']}:{prefix}/lib/libcudaledger_heap.so"
    with_heap = Tool("with --host-heap", variables={"LD_PRELOAD": both})
    with_holders = Tool("with --holders", variables={"LD_PRELOAD": both, "CUDALEDGER_HOLDERS": "1"})
    peers = gpu_peers(programs) if gpu else []
    setup = Setup(
        prefix / "bin/cudaledger",
        programs,
        Tool(NO_TOOL),
        preloads,
        with_heap,
        with_holders,
        peers,
        arguments.handles,
    )
    have = {"": True, "gpu": bool(gpu), "torch": bool(gpu and importlib.util.find_spec("torch"))}
    wanted = [SECTIONS[name] for name in arguments.sections or SECTIONS]
    for section in wanted:
        if not have[section.needs]:
            print(f"Skipped for lack of {'PyTorch' if gpu else 'a GPU'}: {section.title}")

    left = [section for section in wanted if have[section.needs]]
    deadline = time.monotonic() + arguments.seconds
    failed = False
    while left:
        seconds = max(deadline - time.monotonic(), 0) * left[0].weight / sum(s.weight for s in left)
        section = left.pop(0)
        print(f"\n{section.title}", flush=True)
        try:
            section.run(setup, seconds)
        except RunError as error:
            print(f"  failed under {error}", flush=True)
            failed = True
    return int(failed)


sys.exit(main())
