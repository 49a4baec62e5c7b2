"""What the report says of a host heap over six seconds, on the simulated driver or a GPU."""

import shutil

import pytest

from harness.product import run_concurrently
from harness.report import blamed_frame, findings
from harness.validators import check_schema

AS_MEASURED = {"CUDASIM_EVENT_HOST_BYTES": "600"}
RUNS = {
    "growing": ("--host-heap", "shapes=grows"),
    "flat": ("--host-heap", "shapes"),
    "events": ("--host-heap", "events=200000"),
    "fragments": ("--host-heap", "fragments"),
    "doubling": ("--host-heap", "buffers=doubles"),
    "reallocated": ("--host-heap", "buffers=reallocated"),
    "unsampled": ("", "shapes=grows"),
}


@pytest.fixture(scope="module")
def runs(product, program, tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in RUNS}

    def run(name):
        options, step = RUNS[name]
        return product.run(
            [program("programs/heap_user"), "start", step],
            folders[name],
            options=options.split(),
            env=AS_MEASURED,
        )

    return run_concurrently(run, RUNS)


def growing(outcome):
    return [site for site in findings(outcome.process) if site["growing"]]


def causes(outcome):
    return [cause["type"] for cause in outcome.process["conclusion"]["causes"]]


def host_growth_fractions(outcome):
    breakdown = outcome.process["memory"][-1]
    return {share["type"]: share["growth"] / breakdown["growth"] for share in breakdown["shares"]}


def test_the_growing_line_is_named(runs):
    outcome = runs["growing"]
    (site,) = growing(outcome)
    assert (site["kind"], blamed_frame(site)["function"]) == ("host_memory", "Shapes")
    assert site["bytes"] == pytest.approx(300 * 200000, rel=0.3)
    assert "GROWING  about" in outcome.stderr
    assert causes(outcome) == ["sites"]
    assert host_growth_fractions(outcome)["heap"] > 0.6


def test_a_buffer_that_doubles(runs):
    assert [blamed_frame(site)["function"] for site in growing(runs["doubling"])] == ["Doubles"]


def test_an_untouched_block_that_two_lines_reallocate(runs):
    outcome = runs["reallocated"]
    assert {blamed_frame(site)["function"][:6] for site in growing(outcome)} == {"Append"}
    (finding,) = outcome.process["growing"]
    assert finding["runs_out"] is None
    assert "Resident memory does not rise" in outcome.stderr


def test_a_frameworks_own_thread_is_one_finding_at_its_function(product, program, tmp_path):
    framework = shutil.copy(program("programs/libnew_user.so"), tmp_path / "libtorch_cpu.so")
    steps = ["start", f"plugin=./{framework.name}:NewOnOwnThread"]
    options = ["--host-heap", "--heap-interval", "64K"]
    outcome = product.run([program("programs/heap_user"), *steps], tmp_path, options=options)
    assert len(outcome.process["growing"]) == 1
    assert [blamed_frame(site)["function"].split("::")[-1] for site in growing(outcome)] == ["Work()"] * 4


def test_a_cache_is_flat(runs):
    assert growing(runs["flat"]) == []
    assert "Host heap  taken once and flat, by estimate: ~" in runs["flat"].stderr


def test_leaked_events_own_their_host_memory(runs):
    (site,) = growing(runs["events"])
    assert (site["kind"], site["count"], site["owned_bytes"]) == ("event", 200000, 0)
    assert site["owned_host_bytes"] >= 0.8 * runs["events"].process["memory"][-1]["growth"]
    assert causes(runs["events"]) == ["sites"]


def test_freed_memory_that_the_allocator_keeps(runs):
    assert growing(runs["fragments"]) == []
    assert causes(runs["fragments"]) == ["allocator"]
    assert host_growth_fractions(runs["fragments"])["allocator"] > 0.8


def test_without_samples_report_and_watch_suggest_them(runs, product):
    outcome = runs["unsampled"]
    assert "--host-heap" in outcome.stderr
    assert "--host-heap" in product.cli("watch", "-n", "1", outcome.ledgers).stdout
    assert "--host-heap" not in runs["growing"].stderr


def test_diff_leaves_out_the_noise(runs, product):
    text = product.cli("diff", runs["flat"].ledgers, runs["growing"].ledgers).stdout
    assert text.startswith("cudaledger: 1 new; +0 handles"), text
    assert "NEW  about +" in text


def test_schema(runs):
    for name in ("growing", "events"):
        report = {"schema": 1, "unreadable": [], "older_ledgers": 0, "since": None, "suppressions": []}
        check_schema(report | {"processes": runs[name].processes, "merged": []})
