"""What is inside the caches of the real PyTorch, JAX and CuPy, on a real GPU."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from harness.frameworks import COMMON_ENV
from harness.paths import FIXTURES

PROGRAMS = FIXTURES / "caches"
MAX_PARALLEL_RUNS = 12
ENV = COMMON_ENV | {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.015"}
VARIANTS = {
    "": {},
    "expandable": {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"},
    "async": {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
}


@pytest.fixture(scope="module")
def runs(request, gpu_product, tmp_path_factory):
    """Start all the selected cases ahead of their tests. A case is FRAMEWORK:FUNCTION[:VARIANT]."""
    cases = {item.callspec.params["case"] for item in request.session.items if item.module is request.module}

    def run(case, work):
        outcome = gpu_product.run(
            command_of(case), work, env=env_of(case) | {"CUDALEDGER_TOOL": str(gpu_product.tool)}
        )
        (work / "report.txt").write_text(outcome.stdout + outcome.stderr)
        return outcome

    with ThreadPoolExecutor(MAX_PARALLEL_RUNS) as pool:
        yield {
            case: pool.submit(run, case, tmp_path_factory.mktemp(case.replace(":", "-")))
            for case in sorted(cases)
            if find_spec(case.split(":")[0])
        }


@pytest.fixture
def outcome(case, runs):
    if case not in runs:
        pytest.skip(f"needs {case.split(':')[0]}")
    return runs[case].result()


def command_of(case):
    framework, function, *_ = case.split(":")
    return [sys.executable, "-B", PROGRAMS / f"{framework}_cases.py", function]


def env_of(case):
    return ENV | VARIANTS[f"{case}:".split(":")[2]]


def marked_line(case):
    *_, script, function = command_of(case)
    lines = enumerate(script.read_text().splitlines(), 1)
    return next(number for number, line in lines if line.endswith(f"# {function}"))


def blamed_line(entry):
    return entry["frames"][entry["blame"]]["line"]


def growing_lines(process):
    return {
        blamed_line(site) for site in process["sites"] if site["growing"] and not site.get("explained_by")
    }


def require_equal_totals(outcome):
    totals = re.findall(r"^total (\d+) (\d+)$", outcome.stderr, re.MULTILINE)
    assert [theirs for theirs, _ in totals] == [ours for _, ours in totals]
    return totals


@pytest.mark.parametrize("case", ["torch:totals", "torch:totals:expandable", "jax:totals", "cupy:totals"])
def test_totals_and_results_are_those_of_the_framework(case, outcome, product, tmp_path):
    assert outcome.status == 0, outcome.stderr
    assert len(require_equal_totals(outcome)) >= 3
    assert " 0\n" not in outcome.stdout
    assert outcome.stdout == product.run_alone(command_of(case), tmp_path, env=env_of(case)).stdout


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("torch:probe_then_leak", "tensors"),
        ("torch:gpt2_keeps_caches", "cache_utils.py:"),
        ("torch:keeps_gradients", "Made in the backward pass, by MmBackward0."),
        ("torch:keeps_gradients:expandable", "Made in the backward pass, by MmBackward0."),
        ("torch:keeps_gradients:async", "GROWING"),
        ("torch:appends", "appending to the one before"),
        ("torch:new_streams", "cuBLAS workspaces, one for each of 24 streams"),
        ("cupy:bypasses_the_pool", "device buffers"),
    ],
)
def test_growth_is_blamed_on_its_line(case, words, outcome):
    assert outcome.status == 0, outcome.stderr
    assert growing_lines(outcome.process) == {marked_line(case)}
    assert words in outcome.stderr
    assert "--no-caching" not in outcome.stderr


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("torch:leaks_until_full", "growth"),
        ("torch:fragments", "fragmentation"),
        ("torch:step_too_large", "too_large"),
        ("jax:leaks_until_full", "growth"),
        ("jax:step_too_large", "too_large"),
        ("cupy:leaks_until_full", "growth"),
    ],
)
def test_out_of_memory_has_its_cause(case, cause, outcome):
    assert {(blamed_line(error), error["cause"]) for error in outcome.process["errors"]} == {
        (marked_line(case), cause)
    }
    assert growing_lines(outcome.process) == ({marked_line(case)} if cause == "growth" else set())
    assert "ran out of GPU memory, and" in outcome.stderr


@pytest.mark.parametrize("case", ["torch:ledger_size"])
def test_the_ledger_stops_growing(outcome):
    sizes = dict(line.split() for line in outcome.stdout.splitlines())
    # The history may still take a few blocks.
    assert int(sizes["2000"]) <= 1.1 * int(sizes["500"]), sizes


SILENT = "sorted_inputs transformers_training generation compiled graphs libraries lightning spawned"


@pytest.mark.parametrize(
    "case",
    [*(f"torch:{name}" for name in SILENT.split()), "jax:flax_training", "jax:libraries", "cupy:libraries"],
)
def test_correct_programs_are_silent(case, outcome):
    assert outcome.status == 0, outcome.stderr
    require_equal_totals(outcome)
    assert all(process["pools"] for process in outcome.processes)
    assert "ROSE" not in outcome.stderr
    assert "SUMMARY: no leaks." in outcome.stderr
    if len(outcome.processes) == 1:
        assert len(outcome.stderr.rpartition("cudaledger: ")[2].splitlines()) == 3, outcome.stderr
