"""Each example gets the findings and the conclusion that its README names."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness.paths import ROOT
from harness.product import Outcome, run_concurrently
from harness.report import blamed_frame, findings

ORIN_LIKE = {"CUDASIM_MAX_CONTEXTS": "25"}

# These take six seconds each. The variables make the simulated driver imitate what a real one does by itself.
SLOW_RUNS = {
    "inference_service": {},
    "inference_service --host": {},
    "inference_service --fixed": {},
    "idle_drift": {"CUDASIM_OTHERS_MIB_PER_SECOND": "80"},
    "first_event": {"CUDASIM_CONTEXT_HOST_MIB": "89"},
}


@pytest.fixture(scope="module")
def slow_runs(product, program, tmp_path_factory) -> dict[str, Outcome]:
    folders = {line: tmp_path_factory.mktemp("example") for line in SLOW_RUNS}

    def run(line: str) -> Outcome:
        name, *arguments = line.split()
        outcome = product.run([program(f"examples/{name}"), *arguments], folders[line], env=SLOW_RUNS[line])
        assert outcome.status == 0, outcome.stderr
        return outcome

    # On a real GPU each would see the others' memory.
    return run_concurrently(run, SLOW_RUNS, workers=None if product.sim else 1)


def conclusion(outcome: Outcome) -> str:
    return outcome.process["conclusion"]["type"]


def blamed_text(finding) -> str:
    frame = blamed_frame(finding)
    return Path(frame["file"]).read_text().splitlines()[frame["line"] - 1]


def test_contexts_run_out_at_the_26th_test(product, program, run_and_report):
    if not product.sim:
        pytest.skip("needs a device that holds 25 contexts")
    outcome = run_and_report([program("examples/contexts_per_test")], env=ORIN_LIKE)
    assert outcome.status == 1
    assert outcome.stdout.count("cudaledger: this test did not release what it made") == 25

    sites = [finding for finding in findings(outcome.process) if "status" in finding]
    assert [(s["kind"], s["status"], s["count"]) for s in sites] == [("context", "unreleased", 25)]
    assert "cuCtxCreate" in blamed_text(sites[0])
    assert [(e["type"], e["count"]) for e in outcome.process["errors"]] == [("failed_create", 5)]
    assert conclusion(outcome) in ("too_short", "sites")


def test_plugin_forgets_one_plan_per_track(program, run_and_report):
    outcome = run_and_report([program("examples/cufft_plugin")])
    assert outcome.status == 0, outcome.stderr

    (site,) = findings(outcome.process)
    assert (site["kind"], site["status"], site["count"]) == ("cufft_plan", "unreleased", 12)
    assert site["owned_bytes"] == 12 * (8 << 20)
    assert "&inverse_" in blamed_text(site)
    assert {part["kind"] for part in site["owned"]} == {"device_memory", "module"}
    assert conclusion(outcome) in ("too_short", "one_time")


@pytest.mark.parametrize("name", ["contexts_per_test", "cufft_plugin"])
def test_fixed_example_is_silent(name, program, run_and_report):
    outcome = run_and_report([program(f"examples/{name}"), "--fixed"], env=ORIN_LIKE)
    assert outcome.status == 0, outcome.stderr
    assert outcome.process["complete"]
    assert findings(outcome.process) == []


def test_service_grows_at_two_of_its_sites(slow_runs):
    outcome = slow_runs["inference_service"]
    assert conclusion(outcome) == "sites"
    sites = {site["kind"]: site for site in findings(outcome.process)}
    assert sorted(site["kind"] for site in findings(outcome.process)) == ["device_memory", "event"]
    assert all(site["growing"] for site in sites.values())
    assert "&request.input" in blamed_text(sites["device_memory"])
    assert "&request.done" in blamed_text(sites["event"])


@pytest.mark.parametrize(
    ("line", "types"),
    [
        ("inference_service --host", {"host"}),
        ("inference_service --fixed", {"flat", "one_time"}),
        ("idle_drift", {"one_time"}),
        ("first_event", {"one_time"}),
    ],
)
def test_example_without_a_growing_site(line, types, slow_runs):
    assert findings(slow_runs[line].process) == []
    assert conclusion(slow_runs[line]) in types


def test_drift_on_a_device_with_room_is_reported_without_blame(slow_runs):
    text = slow_runs["idle_drift"].process["conclusion"]["text"]
    assert "Outside this process, use of device 0 rose by" in text
    assert "pid" not in text


@pytest.mark.parametrize("line", ["inference_service --fixed", "first_event"])
def test_a_clean_run_takes_three_lines(line, slow_runs):
    heading, middle, summary = slow_runs[line].stderr.splitlines()
    assert heading.startswith("cudaledger: ")
    assert "Nothing keeps growing" in middle
    assert summary.startswith("SUMMARY: no leaks.")


def test_a_leak_is_followed_by_one_line_of_memory(slow_runs):
    memory, _summary = slow_runs["inference_service"].stderr.split("\n\n")[-1].splitlines()
    assert re.fullmatch(r"Device 0  [^:]+: .* in buffers, .* for contexts.*", memory)


def test_buffers_in_use_take_one_line_each_if_the_host_grew_until_a_kill(program, product, tmp_path_factory):
    command = ["timeout", "--foreground", "8", program("examples/inference_service"), "--host", "60"]
    folders = [tmp_path_factory.mktemp("killed") for _ in range(2)]
    outcomes = run_concurrently(
        lambda folder: product.run(command, folder), folders, workers=None if product.sim else 1
    ).values()
    assert [conclusion(outcome) for outcome in outcomes] == ["host", "host"]
    merged = product.cli("report", *(outcome.ledgers for outcome in outcomes)).stdout
    assert "\n\nSeen in 2 of 2 processes:\n" in merged
    for text in (merged, *(outcome.stderr for outcome in outcomes)):
        assert "\nSTILL ALIVE  32 device buffers, 256 MiB: cudaMalloc in Service::Service" in text
        assert "made in" not in text
        assert " findings, and the process grows" in text


@pytest.mark.parametrize("fixed", [False, True])
def test_pytorch_server(fixed, product, run_and_report):
    if product.sim or not find_spec("torch"):
        pytest.skip("needs PyTorch and a GPU")
    script = ROOT / "examples/pytorch_server/server.py"
    outcome = run_and_report([sys.executable, script, *["--fixed", "8"] * fixed])
    if fixed:
        assert (outcome.status, findings(outcome.process)) == (0, [])
    else:
        assert "ran out of GPU memory" in outcome.stderr
        assert "held by  server.sessions[*].cache" in outcome.stderr
