"""Each example shows its leak at the line that its README names, and is silent with its fix."""

from pathlib import Path

import pytest

from harness.findings import blamed_frame, findings

ORIN_LIKE = {"CUDASIM_MAX_CONTEXTS": "25"}


def blamed_text(finding) -> str:
    frame = blamed_frame(finding)
    return Path(frame["file"]).read_text().splitlines()[frame["line"] - 1]


def test_contexts_run_out_at_the_26th_test(program, run_and_report):
    outcome = run_and_report([program("examples/contexts_per_test")], env=ORIN_LIKE)
    assert outcome.status == 1
    assert "[  PASSED  ] 25 tests." in outcome.stdout

    sites = [finding for finding in findings(outcome.process) if "status" in finding]
    assert [(s["kind"], s["status"], s["count"]) for s in sites] == [("context", "unreleased", 25)]
    assert "cuCtxCreate" in blamed_text(sites[0])
    assert [(e["type"], e["count"]) for e in outcome.process["errors"]] == [("failed_create", 5)]


def test_plugin_forgets_one_plan_per_track(program, run_and_report):
    outcome = run_and_report([program("examples/cufft_plugin")])
    assert outcome.status == 0, outcome.stderr

    (site,) = findings(outcome.process)
    assert (site["kind"], site["status"], site["count"]) == ("cufft_plan", "unreleased", 12)
    assert site["owned_bytes"] == 12 * (8 << 20)
    assert "&inverse_" in blamed_text(site)
    assert {part["kind"] for part in site["owned"]} == {"device_memory", "module"}


@pytest.mark.parametrize("name", ["contexts_per_test", "cufft_plugin"])
def test_fixed_example_is_silent(name, program, run_and_report):
    outcome = run_and_report([program(f"examples/{name}"), "--fixed"], env=ORIN_LIKE)
    assert outcome.status == 0, outcome.stderr
    assert outcome.process["complete"]
    assert findings(outcome.process) == []
