"""Where the memory went, from what the monitor threads measure to the report's conclusion."""

import pytest


@pytest.fixture(scope="module")
def process(run_scenario):
    return run_scenario("growth/memory_breakdown").process


def components(breakdown, field):
    return {each["type"]: each[field] for each in breakdown["shares"]}


def test_nine_tenths_of_the_growth_is_explained(process):
    device = process["memory"][0]
    growth = components(device, "growth")
    assert device["growing"]
    assert abs(growth["unexplained"]) < device["growth"] / 10
    for cause in ("tracked", "rounding", "contexts", "streams_and_events"):
        assert growth[cause] > 100 << 20, cause


def test_the_components_add_up(process):
    for breakdown in process["memory"]:
        assert sum(components(breakdown, "bytes").values()) == pytest.approx(breakdown["bytes"], rel=1e-4)


def test_what_the_pool_keeps_is_a_component(process):
    assert components(process["memory"][0], "bytes")["pools"] >= 256 << 20


def test_the_sites_are_the_only_cause(process):
    assert [cause["type"] for cause in process["conclusion"]["causes"]] == ["sites"]
    assert "memory_breakdown.cc" in process["conclusion"]["text"]


def test_the_peak_names_the_site_that_held_most(process):
    assert process["peak"]["bytes"] == pytest.approx(400 << 20, rel=0.1)
    assert process["peak"]["holders"][0]["api"] == "cudaMalloc"
