"""Growth is still reported when Python releases everything at exit, also after Ctrl-C."""

import re

import pytest

from harness.product import PYTHON, run_concurrently

SCRIPT = """import ctypes, mmap, os, sys, time
cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
class Buffer:
    def __init__(self, size):
        self.pointer = ctypes.c_uint64()
        cuda.cuMemAlloc_v2(ctypes.byref(self.pointer), ctypes.c_size_t(size))
    def __del__(self):
        cuda.cuMemFree_v2(self.pointer)
where, size, ending = sys.argv[1:]
make = {"device": Buffer, "host": lambda size: mmap.mmap(-1, size)}[where]
kept = []
for _ in range(140):
    if int(size):
        kept.append(make(int(size) << 10))
    time.sleep(0.05)
if ending == "forgetful":
    os._exit(0)
kept.clear()
cuda.cuDevicePrimaryCtxRelease_v2(0)
time.sleep(0.5)
if ending == "interrupted":
    raise KeyboardInterrupt
"""
RUNS = ["device 0 exit", "device 256 exit", "device 256 interrupted", "device 4096 exit"]
RUNS += ["device 256 forgetful", "host 256 exit", "host 256 interrupted", "host 2048 exit"]


@pytest.fixture(scope="module")
def runs(product, tmp_path_factory):
    script = tmp_path_factory.mktemp("script") / "script.py"
    script.write_text(SCRIPT)
    folders = {name: tmp_path_factory.mktemp("run") for name in RUNS}

    def run(name):
        return product.run([*PYTHON, script, *name.split()], folders[name], options=["--host-heap"])

    return run_concurrently(run, RUNS)


@pytest.mark.parametrize("where", ["device", "host"])
def test_growth_is_found_after_ctrl_c(runs, where):
    outcome = runs[f"{where} 256 interrupted"]
    assert outcome.process["state"] == "died"
    (finding,) = outcome.process["growing"]
    assert finding["bytes_reached"] == pytest.approx(140 * 256 << 10, rel=0.2)
    assert "arenas" not in outcome.stderr


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("device 0 exit", "device 256 exit", 9),
        ("device 256 exit", "device 4096 exit", 9),
        ("device 256 exit", "device 256 interrupted", 0),
        ("device 4096 exit", "device 256 exit", 0),
        ("device 256 exit", "device 256 forgetful", 9),
        ("device 256 forgetful", "device 256 exit", 0),
        ("host 256 exit", "host 2048 exit", 9),
        ("host 256 exit", "host 256 interrupted", 0),
    ],
)
def test_baseline_and_diff_compare_what_was_reached(runs, product, tmp_path, old, new, status):
    baseline = tmp_path / "old.json"
    product.cli("report", "--format", "json", "-o", baseline, runs[old].ledgers)
    for command in (["report", "--baseline", baseline], ["diff", runs[old].ledgers]):
        done = product.cli(*command, "--error-exitcode", "9", runs[new].ledgers)
        assert done.returncode == status, done.stdout


def test_a_baseline_without_reached_totals_allows_any_growth(runs, product, tmp_path):
    text = product.cli("report", "--format", "json", runs["device 256 exit"].ledgers).stdout
    (tmp_path / "old.json").write_text(text.replace("_reached", "_unknown"))
    options = ["--baseline", tmp_path / "old.json", "--error-exitcode", "9"]
    assert product.cli("report", *options, runs["device 4096 exit"].ledgers).returncode == 0


def test_a_suppression_says_that_it_hid_growth(runs, product, tmp_path):
    (tmp_path / "rules").write_text("device_memory:script.py")
    done = product.cli("report", "--suppressions", tmp_path / "rules", runs["device 256 exit"].ledgers)
    assert re.search(r"Suppressed by .*: growth at \d+ sites?", done.stdout), done.stdout


def test_a_job_has_no_total_of_what_every_rank_released(runs, product):
    text = product.cli("report", runs["device 256 exit"].ledgers, runs["device 4096 exit"].ledgers).stdout
    assert "Seen in 2 of 2 processes; shown for" in text
