"""The explanations and advice that a report prints with its findings are correct."""

import re

import pytest

from harness.report import blamed_frame, findings


def test_graph_memory_names_the_allocation_and_the_launch(run_scenario):
    outcome = run_scenario("errors/graph_memory_freed_early")
    site, error = findings(outcome.process)
    assert (site["api"], site["launch"]["api"]) == ("cudaMallocAsync", "cudaGraphLaunch")
    assert blamed_frame(error["creation"]) == blamed_frame(site)
    assert "Allocated when its graph is launched, by cudaGraphLaunch in main" in outcome.stderr
    assert "only added to a graph by cudaMallocAsync" in outcome.stderr
    assert "never made" not in outcome.stderr


def test_vmm_memory_of_one_line_is_one_finding(run_scenario):
    outcome = run_scenario("memory/vmm_one_line")
    sites = {site["kind"]: site for site in outcome.process["sites"]}
    for kind in ("vmm_mapping", "vmm_range"):
        assert (sites[kind]["count"], sites[kind]["explained_by"]) == (3, [sites["vmm_handle"]["id"]])
    assert "Release each with cuMemUnmap, cuMemRelease and cuMemAddressFree." in outcome.stderr
    assert "SUMMARY: 1 finding." in outcome.stderr


def test_diff_counts_vmm_memory_once(run_scenario, product):
    old, new = (run_scenario("memory/vmm_one_line", fixed).process["ledger"] for fixed in (True, False))
    assert product.cli("diff", old, new).stdout.startswith("cudaledger: 1 new; +3 handles and +6.0 MiB")


def test_a_counted_handle_shows_its_retains_and_releases(run_scenario):
    outcome = run_scenario("contexts/retained_in_two_places")
    (site,) = findings(outcome.process)
    calls = [call for call in site["references"] if not call["by_runtime"]]
    assert sorted((call["action"], blamed_frame(call)["function"], call["count"]) for call in calls) == [
        ("release", "Encode()", 3),
        ("retain", "Encode()", 3),
        ("retain", "OpenDecoder()", 3),
    ]
    assert "Released 3 times by cuDevicePrimaryCtxRelease in Encode" in outcome.stderr


def test_a_handle_that_was_never_shared_has_no_such_list(run_scenario):
    assert all(
        "references" not in site for site in run_scenario("contexts/context_per_test").process["sites"]
    )


def test_a_context_in_which_nothing_was_made_is_stray_on_one_device(run_scenario):
    outcome = run_scenario("contexts/stray_context")
    assert [(context["unused"], context["stray"]) for context in outcome.process["contexts"]] == [
        (True, True)
    ]
    assert "Nothing was ever allocated or created in it" in outcome.stderr
    assert "SUMMARY: no findings, 1 stray context." in outcome.stderr


def test_a_context_with_only_an_event_is_in_use(run_scenario):
    outcome = run_scenario("contexts/stray_context", fixed=True)
    assert [(context["unused"], context["stray"]) for context in outcome.process["contexts"]] == [
        (False, False)
    ]
    assert "SUMMARY: no leaks." in outcome.stderr


@pytest.mark.parametrize(
    ("name", "reason", "call", "function"),
    [
        ("errors/release_in_callback_static", "stream_callback", "cudaFreeHost", "Done"),
        ("errors/release_after_shutdown_static", "after_shutdown", "cudaFree", "~Cache"),
    ],
)
def test_a_release_that_the_static_runtime_refuses(run_scenario, name, reason, call, function):
    outcome = run_scenario(name)
    (site,) = findings(outcome.process)
    unseen = site["unseen_release"]
    assert (unseen["reason"], unseen["api"]) == (reason, call)
    assert function in blamed_frame(unseen)["function"]
    assert "the static runtime refuses it" in outcome.stderr
    assert f"it with {call}" not in outcome.stderr


def test_an_ordinary_leak_is_not_blamed_on_the_runtime(run_scenario):
    assert "static runtime" not in run_scenario("core/runtime_calls").stderr


def test_kernels_stacks_are_named_as_the_cause_of_a_step(run_scenario):
    outcome = run_scenario("growth/kernel_stacks")
    conclusion = outcome.process["conclusion"]
    assert conclusion["past_rise"]["share"] == "kernel_stacks"
    assert re.search(r"rose by \d+ MiB between .* larger stack", conclusion["text"])
    assert "flat" not in conclusion["text"]
    assert "SUMMARY: no leaks." in outcome.stderr
