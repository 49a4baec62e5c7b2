"""Real frameworks on a real GPU: what they keep is held, and what the program forgets is found."""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from harness.frameworks import CASES, check

# Each holds a context, of about 600 MiB.
MAX_PARALLEL_RUNS = 8


@pytest.fixture(scope="module")
def runs(request, gpu_product, tmp_path_factory):
    """Start all the selected cases, ahead of the tests that wait for them."""
    cases = [item.callspec.params["case"] for item in request.session.items if item.module is request.module]
    with ThreadPoolExecutor(MAX_PARALLEL_RUNS) as pool:
        yield {
            case.name: pool.submit(case.run, gpu_product, tmp_path_factory.mktemp(case.name))
            for case in cases
            if all(map(find_spec, case.modules))
        }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_framework(case, runs, product):
    if case.name not in runs:
        pytest.skip(f"needs {' and '.join(case.modules)}")
    outcome = runs[case.name].result()
    assert outcome.status == 0, outcome.stderr
    [alive] = product.report(outcome.ledgers.parent / "alive.ledger")
    check(case, outcome.stdout, outcome.process, alive)
