"""%load_ext cudaledger, in a real Jupyter kernel with PyTorch's stand-in."""

import os
import sys

import pytest

from harness.notebook import kernel
from harness.paths import FIXTURES, ROOT

START = """import ctypes, time, nvidia.stand_ins as stand_ins
from nvidia.lookalikes import TensorBase
pool, kept = stand_ins.load('pytorch'), []"""
DEFINE = "def step():\n    kept.append(TensorBase(pool.make(2**20), 2**20, None))\n    time.sleep(0.03)\n"
LEAK = "%%cudaledger\nfor _ in range(130):\n    step()"


@pytest.fixture
def variables(product, tmp_path):
    packages = product.sim / "site-packages"
    folders = [packages, FIXTURES / "caches/site-packages", ROOT / "python"]
    return product.environment(
        {
            "PYTHONPATH": ":".join(map(str, folders)),
            "CUDASIM_PACKAGES": str(packages),
            "CUDALEDGER_OUTPUT": str(tmp_path / "ledgers"),
            "PATH": f"{product.tool.parent}:{os.environ['PATH']}",
        }
    )


@pytest.mark.parametrize("when", ["before CUDA", "after CUDA", "preloaded"])
def test_a_leak_is_named_by_cell_line_and_variable(when, product, variables, tmp_path):
    cells = [START, DEFINE]
    cells.insert(2 if when == "after CUDA" else 0, "%load_ext cudaledger")
    preload = {"LD_PRELOAD": str(product.preload)} if when == "preloaded" else {}
    with kernel(sys.executable, variables | preload, tmp_path) as run:
        for cell in cells:
            assert run(cell).ok
        report = run(LEAK).text
    assert report.count("GROWING") == 1, report
    assert "IPython" not in report
    # The stand-in calls CUDA through ctypes, which keeps the functions' addresses on the heap.
    assert ("INCOMPLETE" in report) == (when == "after CUDA")
    assert ("from before attaching" in report) == (when == "after CUDA")
    place = f"cell In[{cells.index(DEFINE) + 1}], line 2"
    for part in (
        place,
        "kept.append(TensorBase(pool.make(2**20), 2**20, None))",
        "cell In[4], line 3",
        "held by  kept[*]",
    ):
        assert part in report, report
    # The ledger has the names, so they outlive the kernel.
    assert place in product.cli("report", tmp_path / "ledgers").stdout


def test_a_slow_search_does_not_make_a_cells_growth_look_stopped(variables, tmp_path):
    slow = (
        "from nvidia.lookalikes import Storage\n"
        "def slowly(self, fast=Storage.data_ptr):\n"
        "    end = time.monotonic() + 0.02\n"
        "    while time.monotonic() < end: pass\n"
        "    return fast(self)\n"
        "Storage.data_ptr = slowly"
    )
    with kernel(sys.executable, variables, tmp_path) as run:
        for cell in ("%load_ext cudaledger", START, DEFINE, slow):
            assert run(cell).ok
        report = run(LEAK).text
    assert "GROWING  130 tensors" in report, report
    assert "held by  kept[*]" in report


def test_a_cell_is_reported_alone_and_also_if_it_fails(variables, tmp_path):
    allocate = "stand_ins.cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t({}))\n"
    with kernel(sys.executable, variables, tmp_path) as run:
        for cell in ("%load_ext cudaledger", START, allocate.format(111), "%reload_ext cudaledger"):
            assert run(cell).ok
        failed = run("%%cudaledger\n" + allocate.format(222) + "1 / 0")
        assert (failed.ok, "222 B" in failed.text, "111 B" in failed.text) == (False, True, False), (
            failed.text
        )
        assert "cell In[5], line 2" in failed.text
        whole = run("%cudaledger").text
        assert ("222 B" in whole, "111 B" in whole) == (True, True)
        assert len(run("%%cudaledger\nx = 1").text.splitlines()) == 3
        assert "<iframe" in run("%cudaledger --format html").text
        assert "--top" in run("%cudaledger --topp 3").text


def test_without_the_library_it_says_what_to_do(variables, tmp_path):
    with kernel(sys.executable, variables | {"PATH": str(tmp_path)}, tmp_path) as run:
        outcome = run("%load_ext cudaledger")
    assert (outcome.ok, "Install the wheel" in outcome.text) == (False, True)
