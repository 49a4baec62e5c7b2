"""The host heap's samples: their estimates, the calls and allocators that they cover, and their safety."""

import ctypes.util
import signal

import pytest

from harness.product import PYTHON
from harness.report import blamed_frame, findings
from harness.sandbox import warnings

MIB = 1 << 20
FORMS = ["Calloc", "Realloc", "ReallocArray", "FailedRealloc", "Mappings"]
FORMS += ["PosixMemalign", "AlignedAlloc", "Memalign", "Valloc"]
SMALL_INTERVAL = {"CUDALEDGER_HEAP_INTERVAL": "8K"}


@pytest.fixture
def sandbox(sandbox):
    sandbox.preloads = [sandbox.product.preload, sandbox.product.heap]
    return sandbox


def heap(process):
    """Return the estimated bytes by the innermost function of the test programs that is no helper."""
    sums = {}
    for site in process["sites"]:
        names = [frame["function"] for frame in site["frames"] if "/tests/fixtures/" in (frame["file"] or "")]
        if site["kind"] == "host_memory" and names:
            assert (site["status"], site["estimated"]) == ("held", True)
            name = names[names[0] == "Aligned"]
            sums[name] = sums.get(name, 0) + site["bytes"]
    return sums


def use(sandbox, allocator):
    if allocator != "glibc":
        sandbox.preloads.append(ctypes.util.find_library(allocator) or pytest.skip(f"{allocator} is missing"))


@pytest.mark.parametrize("seed", "12345")
def test_estimates_at_200_intervals_are_within_a_tenth(sandbox, seed):
    env = {"CUDALEDGER_HEAP_INTERVAL": "128K", "CUDALEDGER_HEAP_SEED": seed}
    sandbox.run("heap_user", "start", "Small=25", "Large=25", "Mixed=25", env=env)
    process = sandbox.process()
    assert heap(process) == pytest.approx(dict.fromkeys(["Small", "Large", "Mixed"], 25 * MIB), rel=0.1)
    (small,) = (site for site in process["sites"] if blamed_frame(site).get("function") == "Small")
    assert small["count"] == pytest.approx(25 * MIB / 48, rel=0.1)
    assert process["host_bytes"] == 0
    assert [each["kind"] for each in findings(process)] == ["primary_context"]


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "tcmalloc_minimal"])
@pytest.mark.parametrize("when", ["before CUDA", "after"])
def test_every_call_on_every_allocator(sandbox, allocator, when):
    use(sandbox, allocator)
    steps = [*(f"{form}=16" for form in FORMS), "plugin=libnew_user.so:New"]
    sandbox.preloads.append("libnew_user.so")
    sandbox.run(
        "heap_user", *(["start", *steps] if when == "after" else [*steps, "start"]), env=SMALL_INTERVAL
    )
    process = sandbox.process()
    found = {name: size for name, size in heap(process).items() if size > MIB}
    assert found == pytest.approx(dict.fromkeys([*FORMS, "New"], 16 * MIB), rel=0.1)
    assert process["host_heap"]["estimated_bytes"] == pytest.approx(sum(found.values()), rel=0.05)
    assert allocator.replace("glibc", "libc") in process["host_heap"]["allocator"]
    calls = {"New": "operator new", "Aligned": "posix_memalign", "AlignedAlloc": "aligned_alloc"}
    calls |= {"Memalign": "memalign", "Valloc": "valloc", "Calloc": "calloc", "Mappings": "mmap"}
    named = {(blamed_frame(site).get("function"), site["api"]) for site in process["sites"]}
    assert {pair for pair in named if pair[0] in calls} == set(calls.items())


def test_before_the_preloads_own_start(sandbox):
    sandbox.preloads.append("libearly_heap.so")
    sandbox.run("heap_user", "start")
    assert heap(sandbox.process())["Constructor"] == 5 * MIB


def test_unloaded_code_is_not_confused_with_the_next_library(sandbox):
    sandbox.run("heap_user", "plugin=libearly_heap.so:Take", "start", "plugin=libnew_user.so:NewOnce")
    (site,) = (site for site in sandbox.process()["sites"] if site["bytes"] == 3 * MIB)
    assert site["frames"][0]["module"] is None
    assert site["frames"][1]["function"] == "Plugin"


def test_child_that_starts_cuda_counts_what_it_inherited(sandbox):
    sandbox.run("heap_user", "Large=16", "in-child", "start", env=SMALL_INTERVAL)
    assert heap(sandbox.process())["Large"] == pytest.approx(16 * MIB, rel=0.02)


@pytest.mark.parametrize("steps", ["forks=1 start", "start forks=1", "start", "forks=1 in-child start"])
def test_a_note_says_that_forked_workers_are_not_sampled(sandbox, steps):
    sandbox.run("heap_user", *steps.split())
    assert any("Not sampled" in note for note in sandbox.process()["notes"]) == (
        "forks" in steps and "in-child" not in steps
    )


@pytest.mark.parametrize("steps", ["forks=30 start", "start forks=30"])
@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_forks_and_ending_threads(sandbox, steps, allocator):
    use(sandbox, allocator)
    assert (
        warnings(sandbox.compare("heap_user", *steps.split(), env={"CUDALEDGER_HEAP_INTERVAL": "1K"})) == []
    )
    process = sandbox.process()
    assert process["complete"]
    assert process["host_heap"]["estimated_bytes"] < MIB


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_operator_new_stays_the_programs(sandbox, allocator):
    use(sandbox, allocator)
    done = sandbox.compare(
        "plugin_host", "load=libown_new.so", "call=NewOnce", "load=libnew_user.so", "call=NewTooMuch"
    )
    assert ("own new" in done.stdout, "caught" in done.stdout) == (allocator == "glibc", True)


def test_says_when_the_heap_cannot_be_sampled(sandbox):
    use(sandbox, "jemalloc")
    sandbox.preloads.reverse()
    assert (
        "cannot be sampled: the allocator comes before"
        in sandbox.compare("heap_user", "start", "Large=4").stderr
    )
    assert sandbox.process()["host_heap"] is None
    sandbox.preloads = [sandbox.product.preload]
    assert (
        "is not in LD_PRELOAD" in sandbox.run("heap_user", "start", env={"CUDALEDGER_HOST_HEAP": "1"}).stderr
    )
    sandbox.preloads = [sandbox.product.heap]
    assert "does nothing without" in sandbox.compare("heap_user", "start", "Large=4").stderr


def test_run_puts_it_before_the_allocator(sandbox):
    jemalloc = ctypes.util.find_library("jemalloc") or pytest.skip("jemalloc is missing")
    command = [sandbox.programs / "heap_user", "start", "Large=8", "kill"]
    outcome = sandbox.product.run(
        command, sandbox.root, options=["--host-heap"], env={"LD_PRELOAD": jemalloc}
    )
    assert outcome.status == 128 + signal.SIGKILL
    assert heap(outcome.process)["Large"] > 4 * MIB
    assert "Host heap  kept, by estimate: ~" in outcome.stderr


def test_python_line(sandbox):
    script = "import ctypes, os\nctypes.CDLL('libcuda.so.1').cuInit(0)\n"
    script += "kept = bytearray(9 << 20)\nos._exit(0)"
    sandbox.run(*PYTHON, "-c", script)
    (site,) = (site for site in sandbox.process()["sites"] if site["bytes"] >= 9 * MIB)
    assert (blamed_frame(site)["line"], site["held_by"]) == (3, "Python")


def test_library_handle_owns_its_heap(sandbox, program):
    sandbox.run(program("scenarios/static/libraries/cublas"), env={"CUDALEDGER_HEAP_INTERVAL": "1K"})
    process = sandbox.process()
    (handles,) = (site for site in findings(process) if site["kind"] == "cublas_handle")
    assert handles["owned_host_bytes"] > 0
    assert handles["owned_bytes"] == 2 * (1024 + (128 << 10) + (64 << 20))
