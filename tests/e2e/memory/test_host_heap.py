"""The host heap's samples: their estimates, the calls and allocators that they cover, and doing no harm."""

import ctypes.util
import signal

import pytest

from harness.findings import blamed_frame, findings
from harness.hosts import warnings
from harness.jobs import PYTHON

MIB = 1 << 20
FORMS = ["Calloc", "Realloc", "ReallocArray", "FailedRealloc", "Mappings"]
FORMS += ["PosixMemalign", "AlignedAlloc", "Memalign", "Valloc"]
FINE = {"CUDALEDGER_HEAP_INTERVAL": "8K", "CUDALEDGER_HEAP_SEED": "1"}


@pytest.fixture
def host(host):
    host.preloads = [host.product.preload, host.product.heap]
    return host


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


def use(host, allocator):
    if allocator != "glibc":
        host.preloads.append(ctypes.util.find_library(allocator) or pytest.skip(f"{allocator} is missing"))


@pytest.mark.parametrize("seed", "12345")
def test_estimates_at_200_intervals_are_within_a_tenth(host, seed):
    env = {"CUDALEDGER_HEAP_INTERVAL": "128K", "CUDALEDGER_HEAP_SEED": seed}
    host.run("heap_user", "start", "Small=25", "Large=25", "Mixed=25", env=env)
    process = host.process()
    assert heap(process) == pytest.approx(dict.fromkeys(["Small", "Large", "Mixed"], 25 * MIB), rel=0.1)
    (small,) = (site for site in process["sites"] if blamed_frame(site).get("function") == "Small")
    assert small["count"] == pytest.approx(25 * MIB / 48, rel=0.1)
    assert process["host_bytes"] == 0
    assert [each["kind"] for each in findings(process)] == ["primary_context"]


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "tcmalloc_minimal"])
@pytest.mark.parametrize("when", ["before CUDA", "after"])
def test_every_call_on_every_allocator(host, allocator, when):
    use(host, allocator)
    steps = [*(f"{form}=16" for form in FORMS), "plugin=libnew_user.so:New"]
    host.preloads.append("libnew_user.so")
    host.run("heap_user", *(["start", *steps] if when == "after" else [*steps, "start"]), env=FINE)
    process = host.process()
    found = {name: size for name, size in heap(process).items() if size > MIB}
    assert found == pytest.approx(dict.fromkeys([*FORMS, "New"], 16 * MIB), rel=0.1)
    assert process["host_heap"]["estimated_bytes"] == pytest.approx(sum(found.values()), rel=0.05)
    assert allocator.replace("glibc", "libc") in process["host_heap"]["allocator"]
    calls = {"New": "operator new", "Aligned": "posix_memalign", "AlignedAlloc": "aligned_alloc"}
    calls |= {"Memalign": "memalign", "Valloc": "valloc", "Calloc": "calloc", "Mappings": "mmap"}
    named = {(blamed_frame(site).get("function"), site["api"]) for site in process["sites"]}
    assert {pair for pair in named if pair[0] in calls} == set(calls.items())


def test_before_the_preloads_own_start(host):
    host.preloads.append("libearly_heap.so")
    host.run("heap_user", "start")
    assert heap(host.process())["Constructor"] == 5 * MIB


def test_unloaded_code_is_not_taken_for_what_comes_next(host):
    host.run("heap_user", "plugin=libearly_heap.so:Take", "start", "plugin=libnew_user.so:NewOnce")
    (site,) = (site for site in host.process()["sites"] if site["bytes"] == 3 * MIB)
    assert site["frames"][0]["module"] is None
    assert site["frames"][1]["function"] == "Plugin"


def test_child_that_starts_cuda_counts_what_it_inherited(host):
    host.run("heap_user", "Large=16", "in-child", "start", env=FINE)
    assert heap(host.process())["Large"] == pytest.approx(16 * MIB, rel=0.02)


@pytest.mark.parametrize("steps", ["forks=1 start", "start forks=1", "start", "forks=1 in-child start"])
def test_a_note_says_that_forked_workers_are_not_sampled(host, steps):
    host.run("heap_user", *steps.split())
    assert any("Not sampled" in note for note in host.process()["notes"]) == (
        "forks" in steps and "in-child" not in steps
    )


@pytest.mark.parametrize("steps", ["forks=30 start", "start forks=30"])
@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_forks_and_ending_threads(host, steps, allocator):
    use(host, allocator)
    assert warnings(host.compare("heap_user", *steps.split(), env={"CUDALEDGER_HEAP_INTERVAL": "1K"})) == []
    process = host.process()
    assert process["complete"]
    assert process["host_heap"]["estimated_bytes"] < MIB


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_operator_new_stays_the_programs(host, allocator):
    use(host, allocator)
    done = host.compare(
        "plugin_host", "load=libown_new.so", "call=NewOnce", "load=libnew_user.so", "call=NewTooMuch"
    )
    assert ("own new" in done.stdout, "caught" in done.stdout) == (allocator == "glibc", True)


def test_says_when_it_cannot(host):
    use(host, "jemalloc")
    host.preloads.reverse()
    assert (
        "cannot be sampled: the allocator comes before"
        in host.compare("heap_user", "start", "Large=4").stderr
    )
    assert host.process()["host_heap"] is None
    host.preloads = [host.product.preload]
    assert "is not in LD_PRELOAD" in host.run("heap_user", "start", env={"CUDALEDGER_HOST_HEAP": "1"}).stderr
    host.preloads = [host.product.heap]
    assert "does nothing without" in host.compare("heap_user", "start", "Large=4").stderr


def test_run_puts_it_before_the_allocator(host):
    jemalloc = ctypes.util.find_library("jemalloc") or pytest.skip("jemalloc is missing")
    command = [host.programs / "heap_user", "start", "Large=8", "kill"]
    outcome = host.product.run(command, host.root, options=["--host-heap"], env={"LD_PRELOAD": jemalloc})
    assert outcome.status == 128 + signal.SIGKILL
    assert heap(outcome.process)["Large"] > 4 * MIB
    assert "Host heap held, by estimate: ~" in outcome.stderr


def test_python_line(host):
    script = "import ctypes, os\nctypes.CDLL('libcuda.so.1').cuInit(0)\n"
    script += "kept = bytearray(9 << 20)\nos._exit(0)"
    host.run(*PYTHON, "-c", script)
    (site,) = (site for site in host.process()["sites"] if site["bytes"] >= 9 * MIB)
    assert (blamed_frame(site)["line"], site["held_by"]) == (3, "Python")


def test_library_handle_owns_its_heap(host, program):
    host.run(program("scenarios/static/libraries/cublas"), env={"CUDALEDGER_HEAP_INTERVAL": "1K"})
    process = host.process()
    (handles,) = (site for site in findings(process) if site["kind"] == "cublas_handle")
    assert handles["owned_host_bytes"] > 0
    assert handles["owned_bytes"] == 2 * (1024 + (128 << 10) + (64 << 20))
