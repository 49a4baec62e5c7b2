"""Which variable holds the arrays and handles of the real PyTorch, CuPy and JAX, on a real GPU."""

import json
import sys
from collections import Counter
from importlib.util import find_spec

import pytest

from harness.frameworks import COMMON_ENV
from harness.paths import FIXTURES
from harness.product import run_concurrently
from harness.running import running

ENV = COMMON_ENV | {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.015"}
# By a function of holder_cases.py, and its options: the kinds and paths of which there must be 40 or more.
CASES = {
    "torch_tensors": {
        ("pool_block", "kept.total -> autograd graph"),
        ("pool_block", "kept.rows[*]"),
        ("pool_block", "kept.embed -> cache[*]"),
        ("pool_block", "kept.hooked._forward_hooks[*].args[*]"),
        ("pool_block", "kept.streams[*] -> produce() -> state"),
        ("pool_block", "kept.leaves[*].grad"),
        ("pool_block", "kept.sparse[*]"),
        ("pool_block", "kept.failures[*].__traceback__ -> attempt() -> activations"),
        ("pool_block", "garbage cycle -> <SimpleNamespace>.data"),
    },
    "torch_handles": {("event", "kept.events[*]"), ("graph_exec", "kept.graphs[*]")},
    "torch_server": {("pool_block", "kept.sessions[*].layers[*].keys")},
    "cupy_arrays": {
        ("pool_block", "kept.arrays[*]"),
        ("pool_block", "kept.rows[*]"),
        ("stream", "kept.streams[*]"),
        ("event", "kept.events[*]"),
        ("graph_exec", "kept.graphs[*]"),
    },
    "jax_arrays": {("pool_block", "kept.history[*][*]")},
}
CASES |= {f"{name} --holders": CASES[name] for name in ("torch_server", "cupy_arrays", "jax_arrays")}


@pytest.fixture(scope="module")
def answers(gpu_product, tmp_path_factory):
    folder = tmp_path_factory.mktemp("holders")

    def ask(case):
        function, *options = case.split()
        (work := folder / case.replace(" ", "")).mkdir()
        command = [sys.executable, "-B", FIXTURES / "caches/holder_cases.py", function]
        with running(gpu_product, command, work, *options, env=ENV) as program:
            done = gpu_product.cli("holders", "--format", "json", str(program.pid))
            (work / "report.txt").write_text(gpu_product.cli("holders", str(program.pid)).stdout)
        return program, done

    return run_concurrently(ask, [case for case in CASES if find_spec(case.split("_")[0])])


@pytest.mark.parametrize("case", CASES)
def test_holders_are_named_while_the_program_runs(case, answers):
    if case not in answers:
        pytest.skip(f"needs {case.split('_')[0]}")
    program, done = answers[case]
    assert (program.status, done.returncode) == (0, 0), program.stderr + done.stderr
    (process,) = json.loads(done.stdout)["processes"]
    assert process["holder_search"]["python_problem"] is None
    held = Counter()
    for site in process["sites"]:
        held.update({(site["kind"], holder["path"]): holder["count"] for holder in site["holders"]})
    assert {key for key in CASES[case] if held[key] < 40} == set(), held
    assert not any(site["lost"] for site in process["sites"])
    assert b"secret" not in next(program.ledgers.glob("*.ledger")).read_bytes()
