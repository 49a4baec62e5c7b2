"""In random graphs of objects, no held handle is called lost, and nearly every lost one is."""

import json
import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from harness.paths import FIXTURES
from harness.pythons import SUPPORTED, find_python

ALLOCATORS = {"glibc": None, "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"}


def native_totals(product, command, work, allocator):
    """Return how many handles MakeHeld and MakeLost made, and how many of each are called lost."""
    work.mkdir()
    preloads = [product.preload, product.heap]
    if allocator:
        preloads.append(
            min(Path("/usr/lib").glob(f"*/{allocator}"), default=None) or pytest.skip(f"needs {allocator}")
        )
    env = {"CUDALEDGER_HOLDERS": "1", "LD_PRELOAD": ":".join(map(str, preloads))}
    if product.emulator:
        # qemu-user has no ptrace, and a thread of its own, so the program must have only one.
        *emulator, preload = product.emulator
        heap = Path(preload.split("=")[1]).with_name(product.heap.name)
        product = replace(product, emulator=[*emulator, f"{preload}:{heap}"])
        env = {"CUDALEDGER_HOLDERS": "1", "CUDALEDGER_NO_HISTORY": "1", "LD_PRELOAD": ""}
    (process,) = product.report(product.record(command, work, **env))
    totals = Counter()
    for site in process["sites"]:
        for maker in ("MakeHeld", "MakeLost"):
            if any(maker in (frame.get("function") or "") for frame in site["frames"]):
                totals[maker] += site["count"]
                totals[maker, "lost"] += site["lost"] or 0
    return totals, process["holder_search"]["native_problem"]


@pytest.mark.parametrize("threads", [0, 4])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_native(allocator, threads, product, program, tmp_path):
    if product.emulator and allocator != "glibc":
        pytest.skip("the emulator's system has only glibc's allocator")
    if product.emulator and "QEMU_PAGESIZE" in os.environ:
        pytest.skip("with larger pages, qemu-user fails the loader's open of a second preload with EFAULT")
    cannot_stop = bool(product.emulator and threads)
    totals = Counter()
    for seed in range(1, 2 if product.emulator else 5):
        command = [program("programs/random_graph"), str(seed), str(threads)]
        found, problem = native_totals(product, command, tmp_path / str(seed), ALLOCATORS[allocator])
        assert (problem is not None) == cannot_stop, problem
        totals += found
    assert totals["MakeHeld"] > 200
    assert totals["MakeLost"] > 200
    assert totals["MakeHeld", "lost"] == 0
    assert (
        totals["MakeLost", "lost"] == 0
        if cannot_stop
        else totals["MakeLost", "lost"] >= 0.99 * totals["MakeLost"]
    )


@pytest.mark.parametrize(("seed", "version"), list(enumerate([*SUPPORTED, "own"])))
def test_python(seed, version, product, run_and_report):
    if product.emulator:
        pytest.skip("the emulator's system has no Python")
    python = (
        sys.executable if version == "own" else find_python(version) or pytest.skip("run scripts/pythons.sh")
    )
    command = [python, "-B", FIXTURES / "holders/random_objects.py", str(seed)]
    outcome = run_and_report(command, options=["--holders"])
    expected = {int(line): path for line, path in json.loads(outcome.stdout).items()}
    search = outcome.process["holder_search"]
    assert (search["python_problem"], search["native_problem"]) == (None, None)
    sites = {
        frame["line"]: site
        for site in outcome.process["sites"]
        for frame in site["frames"]
        if frame.get("file") == "made.py"
    }
    held = {line: path for line, path in expected.items() if path}
    assert {line: [holder["path"] for holder in sites[line]["holders"]] for line in held} == {
        line: [path] for line, path in held.items()
    }
    assert {sites[line]["lost"] for line in held} == {0}
    dropped = expected.keys() - held.keys()
    assert sum(sites[line]["lost"] for line in dropped) >= 0.99 * len(dropped)
    assert b"secret" not in next(outcome.ledgers.glob("*.ledger")).read_bytes()
