"""The blocks inside the frameworks' caches, with the frameworks' stand-ins."""

import re
import sys

import pytest

from harness.paths import FIXTURES, ROOT
from harness.product import run_concurrently

MIB = 1 << 20
POOLS = ["pytorch", "cupy", "xla", "tensorflow"]
PRELUDE = """import contextlib, ctypes, os, sys, time, cudaledger, nvidia.stand_ins as stand_ins
MIB, kept, pool = 1 << 20, [], stand_ins.load(sys.argv[1])
def steps(count): return (time.sleep(0.03) or step for step in range(count))
"""
# The lines that must be blamed end in a comment.
LEAK = """kept.append(pool.make(100 * MIB)); kept.clear()
for _ in steps(150):
    scratch = pool.make(MIB)
    kept.append(pool.make(MIB))  #
"""
LONG_RUNS = {f"{pool} leak": LEAK for pool in POOLS} | {
    "pytorch enlarges": "for _ in steps(150):\n    kept.append(pool.make(MIB))  #\n",
    "pytorch backward": "for _ in steps(150):\n    kept.append(pool.make(MIB, 'Backward'))  #\n",
    "pytorch workspaces": "for _ in steps(150):\n    kept.append(pool.make(MIB, 'Workspace'))  #\n",
    "pytorch appends": "for step in steps(150):\n    whole = pool.make((step + 1) * MIB, 'Concatenate')  #\n",
    "pytorch sorted": "for step in steps(150):\n    output = pool.make((step + 1) * MIB)\n",
    "pytorch late-start": """time.sleep(2.5)
kept += [pool.make(MIB) for _ in range(100)]
for _ in steps(60): [pool.make(512) and None for _ in range(20)]
os._exit(0)
""",
    "pytorch beside-raw": """pool.make(40_000 * MIB)
for _ in steps(150):
    kept.append(pool.make(MIB))
    stand_ins.cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(50 * MIB))
""",
    "pytorch full": """pool.library.SetLimit(300 * MIB)
for _ in steps(200):
    kept.append(pool.make(2 * MIB))  #
""",
    "xla full": "for _ in steps(129):\n    kept.append(pool.make(2 * MIB))  #\n",
}


def start(product, work, pool, script, *options, **env):
    work.mkdir(exist_ok=True)
    (work / "script.py").write_text(PRELUDE + script)
    return product.run(
        [sys.executable, "-B", "script.py", pool], work, options=options, env=environment(product) | env
    )


def environment(product):
    packages = product.sim / "site-packages"
    folders = [packages, FIXTURES / "caches/site-packages", ROOT / "python"]
    return {"PYTHONPATH": ":".join(map(str, folders)), "CUDASIM_PACKAGES": str(packages)}


@pytest.fixture
def run(product, tmp_path):
    return lambda *arguments, **env: start(product, tmp_path / "run", *arguments, **env)


@pytest.fixture(scope="module")
def long_runs(product, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    return run_concurrently(
        lambda name: start(product, folder / name, name.split()[0], LONG_RUNS[name]), LONG_RUNS
    )


def marked(script):
    return [number for number, line in enumerate((PRELUDE + script).splitlines(), 1) if line.endswith("#")]


def line_of(entry):
    return entry["frames"][entry["blame"]]["line"]


def causes_of_growth(process):
    return [site for site in process["sites"] if site["growing"] and not site.get("explained_by")]


@pytest.mark.parametrize("pool", POOLS)
def test_a_leak_inside_the_cache_is_one_finding(long_runs, pool):
    outcome = long_runs[f"{pool} leak"]
    (site,) = causes_of_growth(outcome.process)
    assert (site["kind"], site["pool"], [line_of(site)]) == ("pool_block", pool, marked(LEAK))
    assert "SUMMARY: 1 finding, 1 growing." in outcome.stderr
    assert "--no-caching" not in outcome.stderr


def test_the_blocks_explain_the_cache(long_runs):
    process = long_runs["pytorch enlarges"].process
    (blocks,) = causes_of_growth(process)
    assert [site["explained_by"] for site in process["sites"] if site["growing"] and not site["pool"]] == [
        [blocks["id"]]
    ]
    assert len(process["growing"]) == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("pytorch backward", "Made in the backward pass, by MmBackward0."),
        ("pytorch workspaces", "PyTorch keeps these for itself: cuBLAS workspaces, one for each of"),
        ("pytorch appends", "Each is made by appending to the one before."),
    ],
)
def test_the_report_says_how_blocks_were_made(long_runs, name, words):
    assert [line_of(site) for site in causes_of_growth(long_runs[name].process)] == marked(LONG_RUNS[name])
    assert words in long_runs[name].stderr


def test_a_cache_that_grows_alone_is_no_leak(long_runs):
    outcome = long_runs["pytorch sorted"]
    assert not [site for site in outcome.process["sites"] if site["growing"]]
    assert outcome.process["pools"][0]["grew_without_leak"]
    assert "No tensors pile up; PyTorch's cache grew by" in outcome.stderr
    assert "SUMMARY: no leaks." in outcome.stderr


def test_the_page_does_not_warn_of_a_cache_that_grew_alone(long_runs, product):
    assert '"label":"ROSE"' not in product.export(long_runs["pytorch sorted"].ledgers, "html").read_text()


def test_a_late_first_step_is_part_of_the_start_up(long_runs):
    assert {site["trend"] for site in long_runs["pytorch late-start"].process["sites"] if site["pool"]} == {
        "flat"
    }


@pytest.mark.parametrize("name", ["pytorch full", "xla full"])
def test_growth_is_the_cause_of_running_out(long_runs, name):
    (error,) = long_runs[name].process["errors"]
    assert (error["cause"], error["requested_bytes"]) == ("growth", 2 * MIB)
    line = marked(LONG_RUNS[name])[0]
    assert re.search(
        rf"This is why the allocation of 2.0 MiB at .*script.py:{line} failed", long_runs[name].stderr
    )
    assert "ran out of GPU memory, and exited" in long_runs[name].stderr


def test_the_page_has_a_chart_and_a_map(long_runs, product):
    page = product.export(long_runs["pytorch late-start"].ledgers, "html").read_text()
    assert "Device 0: PyTorch's cache" in page
    assert "51 segments of PyTorch's cache on device 0" in page


@pytest.mark.parametrize("pool", POOLS)
def test_totals_count_each_byte_once(run, pool):
    script = "kept += [pool.make(4096) for _ in range(10)]\ndel kept[::2]\nos._exit(0)\n"
    process = run(pool, script).process
    (cache,) = process["pools"]
    assert (cache["name"], cache["device"], cache["used_bytes"]) == (pool, 0, 5 * 4096)
    assert cache["reserved_bytes"] == process["device_bytes"]
    assert sum(site["footprint"] for site in process["sites"] if site["bytes"]) == process["device_bytes"]
    assert {site["status"] for site in process["sites"]} == {"held"}


@pytest.mark.parametrize(
    "ending",
    [
        "os._exit(0)",
        "time.sleep(1); kept.clear()",
        "with contextlib.suppress(MemoryError): pool.make(1 << 50)\nkept.clear()",
    ],
    ids=["still alive", "seen by samples", "seen at a failure"],
)
def test_the_peak_is_no_lower_than_any_total_that_was_seen(run, ending):
    # The second block is too small for the preload to record a new peak.
    script = f"kept += [pool.make(200 * MIB), pool.make(2 * MIB)]\n{ending}\n"
    (cache,) = run("pytorch", script).process["pools"]
    assert cache["peak"]["bytes"] == 202 * MIB


def test_a_pool_inside_a_tensor_counts_once(run):
    script = """kept.append(pool.make(8192))
calls = (ctypes.c_void_p * 8).in_dll(ctypes.CDLL(None), "cudaledger_exported_calls")
ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)(calls[7])(kept[0].value, 1000)
os._exit(0)
"""
    process = run("pytorch", script).process
    assert {site["pool"]: site["footprint"] for site in process["sites"] if site["kind"] == "pool_block"} == {
        "pytorch": 7192,
        None: 1000,
    }
    assert sum(site["footprint"] for site in process["sites"] if site["bytes"]) == 2 * MIB


def test_each_device_has_its_own_pool(run):
    script = "first = pool.make(512)\nstand_ins.use_device(1)\nsecond = pool.make(1024)\nos._exit(0)\n"
    pools = run("pytorch", script).process["pools"]
    assert [(pool["device"], pool["used_bytes"], pool["largest_free_bytes"]) for pool in pools] == [
        (0, 512, 2 * MIB - 512),
        (1, 1024, 2 * MIB - 1024),
    ]


def test_a_donated_array_is_released(run):
    script = "first = pool.put(1000)\nsecond = pool.make(3000, donated=first)\nos._exit(0)\n"
    assert run("xla", script).process["pools"][0]["used_bytes"] == 3000


def test_tensorflows_host_pools_are_left_out(run):
    script = "kept += [pool.make(700, 'AllocateOnHost'), pool.make(512)]\nos._exit(0)\n"
    assert [pool["used_bytes"] for pool in run("tensorflow", script).process["pools"]] == [512]


def test_pools_described_through_nvtx(build_dir, run_and_report):
    program = build_dir / "programs/nvtx_pool"
    if not program.exists():
        pytest.skip("these CUDA headers do not have NVTX's memory extension")
    process = run_and_report([program]).process
    assert [(pool["name"], pool["used_bytes"], pool["reserved_bytes"]) for pool in process["pools"]] == [
        ("nvtx", 8000, MIB)
    ]


def test_every_call_reaches_pytorchs_profiler(run):
    script = """pool.make(512, "Backward")
with contextlib.suppress(MemoryError): pool.make(1 << 50)
print(pool.library.CallsReceived())
"""
    assert run("pytorch", script).stdout == "7\n"


def test_fragmentation_names_what_pins_the_segments(run):
    script = """pool.library.SetLimit(100 * MIB)
pool.make(80 * MIB)
kept += [pool.make(4 * MIB) for _ in range(20)]  #
del kept[::2]
pool.make(30 * MIB)  #
"""
    outcome = run("pytorch", script)
    (error,) = outcome.process["errors"]
    state = error["pool_state"]
    assert (error["cause"], state["used_bytes"], state["largest_free_bytes"]) == (
        "fragmentation",
        40 * MIB,
        4 * MIB,
    )
    assert [line_of(entry) for entry in [*state["pinned_by"], error]] == marked(script)
    assert re.search(
        r"ran out of GPU memory, .*\n\nOUT OF MEMORY  PyTorch could not get 30.0 MiB", outcome.stderr
    )
    assert "40.0 MiB of the cache's 80.0 MiB was free, but the largest gap was 4.0 MiB" in outcome.stderr


@pytest.mark.parametrize("pool", ["pytorch", "cupy"])
def test_a_step_that_is_too_large_lists_its_lines(run, pool):
    script = """first = pool.make(900 * MIB)  #
second = pool.make(400 * MIB)  #
third = pool.make(800 * MIB)  #
"""
    (error,) = run(pool, script, CUDASIM_DEVICE_MIB="2500").process["errors"]
    assert (error["kind"], error["cause"]) == ("pool_block", "too_large")
    assert [line_of(entry) for entry in [*error["holders_by_bytes"], error]] == marked(script)


def test_other_processes_can_be_the_cause(run):
    script = "pool.make(512)\ntime.sleep(1)\npool.make(2000 * MIB)\n"
    outcome = run("pytorch", script, CUDASIM_DEVICE_MIB="8000", CUDASIM_OTHERS_MIB="7000")
    assert [error["cause"] for error in outcome.process["errors"]] == ["other_process"]
    assert "without them it would have fitted" in outcome.stderr


def test_what_the_framework_recovers_from_is_no_error(run):
    script = """pool.make(1000 * MIB)
pool.make(1500 * MIB)
with contextlib.suppress(MemoryError): pool.make(1 << 40, "Convolve")
"""
    outcome = run("pytorch", script, CUDASIM_DEVICE_MIB="2500")
    assert (outcome.status, outcome.process["errors"]) == (0, [])


@pytest.mark.parametrize(
    ("pool", "how", "options", "env", "reason"),
    [
        ("pytorch", "pool.make(512)", ["--no-pools"], {}, "--no-pools was given"),
        (
            "pytorch",
            "pool.make(512, 'AllocateUnannounced')",
            [],
            {},
            "add up to 1024 bytes, but its own total is 1536",
        ),
        (
            "xla",
            "pool.make(512)",
            [],
            {"CUDASIM_PJRT_NEXT_MAJOR": "1"},
            "version 1.115 of its plugin interface",
        ),
    ],
)
def test_a_cache_that_is_not_seen_gets_no_verdict(run, pool, how, options, env, reason):
    outcome = run(pool, f"kept += [pool.make(512), {how}, pool.make(512)]\nos._exit(0)\n", *options, **env)
    assert outcome.process["pools"] == [site for site in outcome.process["sites"] if site["pool"]] == []
    assert reason in outcome.process["unseen_caches"][0]["reason"]
    assert "SUMMARY: no findings, no verdict on what is inside the" in outcome.stderr


def test_alive_since_counts_tensors_on_request(run):
    script = """kept.append(pool.make(512))
moment = cudaledger.checkpoint()
kept += [pool.make(1000), pool.make(3000, "Workspace"), pool.make(7000) and None]
with cudaledger.keeping("a cache"): kept.append(pool.make(9000))
print(*cudaledger.alive_since(moment)[:3], *cudaledger.alive_since(moment, tensors=True)[:3])
"""
    assert run("pytorch", script).stdout == "0 0 True 1 1000 True\n"


TESTS = """import pytest, nvidia.stand_ins as stand_ins
pool, kept = stand_ins.torch(), []
@pytest.fixture(scope="module")
def model(): return pool.make(512)
@pytest.fixture
def batch(): return pool.make(512)
def test_tidy(model, batch): kept.append(pool.make(512, "Workspace")); pool.make(512)
def test_leaves_one(model): kept.append(pool.make(512))
"""


@pytest.mark.parametrize(
    ("flag", "failed"), [("--cudaledger", []), ("--cudaledger-tensors", ["test_leaves_one"])]
)
def test_pytest_fails_a_test_that_leaves_a_tensor(product, tmp_path, flag, failed):
    (tmp_path / "test_it.py").write_text(TESTS)
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-p",
        "cudaledger.pytest_plugin",
        "-p",
        "no:cacheprovider",
        flag,
    ]
    outcome = product.run(command, tmp_path, env=environment(product))
    assert "2 passed" in outcome.stdout
    assert re.findall(r"^ERROR test_it.py::(\w+)", outcome.stdout, re.MULTILINE) == failed


def test_kind_device_memory_still_fails_on_a_leak_inside_a_cache(long_runs, product):
    ledgers = long_runs["pytorch enlarges"].ledgers
    for kind, status in (("device_memory", 9), ("pool_block", 9), ("event", 0)):
        assert product.cli("report", "--kind", kind, "--error-exitcode", "9", ledgers).returncode == status


def test_what_a_cache_has_free_does_not_put_off_a_leak_outside_it(long_runs):
    process = long_runs["pytorch beside-raw"].process
    alone = [finding["runs_out"]["seconds"] for finding in process["growing"] if finding["runs_out"]]
    assert process["conclusion"]["causes"][0]["runs_out"]["seconds"] <= min(alone)
