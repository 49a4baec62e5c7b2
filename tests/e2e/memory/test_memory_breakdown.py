"""Where the memory went, from the sampler to the closing sentence."""

import pytest

from harness.builders import Nvcc, Simulated
from harness.runner import Case, Runner
from harness.scenario import all_scenarios


@pytest.fixture(scope="module")
def process(pytestconfig, product, build_dir, tmp_path_factory):
    work = tmp_path_factory.mktemp("memory")
    builder = Nvcc(work / "bin", None, None) if pytestconfig.option.gpu else Simulated(build_dir)
    runner = Runner(product, builder, work, with_preload=True)
    (scenario,) = [each for each in all_scenarios() if each.source.stem == "memory_breakdown"]
    (process,) = runner.start(Case(scenario, "static", False)).result().processes
    runner.close()
    return process


def shares(account, figure):
    return {share["type"]: share[figure] for share in account["shares"]}


def test_nine_tenths_of_the_growth_is_explained(process):
    device = process["memory"][0]
    growth = shares(device, "growth")
    assert device["growing"]
    assert abs(growth["unexplained"]) < device["growth"] / 10
    for cause in ("tracked", "rounding", "contexts", "streams_and_events"):
        assert growth[cause] > 100 << 20, cause


def test_the_shares_add_up(process):
    for account in process["memory"]:
        assert sum(shares(account, "bytes").values()) == pytest.approx(account["bytes"], rel=1e-4)


def test_what_the_pool_keeps_is_a_share(process):
    assert shares(process["memory"][0], "bytes")["pools"] >= 256 << 20


def test_the_sites_are_the_only_cause(process):
    assert [cause["type"] for cause in process["conclusion"]["causes"]] == ["sites"]
    assert "memory_breakdown.cc" in process["conclusion"]["text"]


def test_the_peak_names_its_holder(process):
    assert process["peak"]["bytes"] == pytest.approx(400 << 20, rel=0.1)
    assert process["peak"]["holders"][0]["api"] == "cudaMalloc"
