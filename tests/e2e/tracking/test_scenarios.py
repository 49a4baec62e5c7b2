"""Runs each scenario and its correct twin in each build, and compares the report with the EXPECT comments."""

import re
from collections.abc import Iterator

import pytest

from harness import catalog
from harness.builders import Nvcc, Simulated, UnavailableError
from harness.expectations import differences
from harness.product import Product
from harness.runner import Case, Runner
from harness.scenario import OLDER_BUILDS, all_scenarios

ERRORS = "double_release invalid_release mismatched_release failed_release failed_create"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "case" not in metafunc.fixturenames:
        return
    option = metafunc.config.option
    cases = [
        Case(scenario, build, fixed)
        for scenario in all_scenarios()
        for build in scenario.builds
        for fixed in ([False, True] if scenario.has_twin else [False])
        if not (option.gpu and build in OLDER_BUILDS)
        if not option.builds or build in option.builds.split(",")
    ]
    metafunc.parametrize("case", cases, ids=str)


@pytest.fixture(scope="module")
def runner(request, product: Product, build_dir, tmp_path_factory) -> Iterator[Runner]:
    option = request.config.option
    work = tmp_path_factory.mktemp("scenarios")
    builder = Nvcc(work / "bin", option.cuda_include, option.cuda_lib) if option.gpu else Simulated(build_dir)
    runner = Runner(product, builder, work, with_preload=not option.without_preload)
    # A pytest-xdist worker sees every case, but runs only some.
    if not hasattr(request.config, "workerinput"):
        for item in request.session.items:
            if item.originalname == test_scenario.__name__:
                runner.start(item.callspec.params["case"])
    yield runner
    runner.close()


def test_scenario(case: Case, runner: Runner, pytestconfig):
    scenario = case.scenario
    try:
        outcome = runner.start(case).result()
    except UnavailableError as reason:
        pytest.skip(str(reason))
    if outcome.status != scenario.status:
        pytest.fail(f"status {outcome.status}, wanted {scenario.status}\n{outcome.stderr}", pytrace=False)
    if pytestconfig.option.without_preload:
        return

    problems = differences(outcome.processes, scenario.source, [] if case.fixed else scenario.expectations)
    if (states := sorted(process["state"] for process in outcome.processes)) != scenario.states:
        problems.append(f"process states {states}, wanted {scenario.states}")
    if not all(process["complete"] for process in outcome.processes):
        problems.append("tracking was incomplete")
    if problems:
        pytest.fail("\n".join([*problems, f"ledgers: {outcome.ledgers}"]), pytrace=False)


def test_every_kind_and_error_has_a_scenario():
    text = " ".join(e.conditions for scenario in all_scenarios() for e in scenario.expectations)
    assert set(re.findall(r"kind=(\w+)", text)) >= {kind["name"] for kind in catalog.rows("kind")}
    assert set(re.findall(r"error=(\w+)", text)) == set(ERRORS.split())
