"""After random calls from several threads, the report must equal the simulated driver's own counts."""

import json
from collections import Counter

import pytest

STEPS = 4000

# Memory that has both a handle and a mapping counts once, under either.
SHARED_BYTES = ("vmm_handle", "vmm_mapping")


@pytest.mark.parametrize("seed", range(1, 21))
def test_report_equals_the_drivers_counts(seed, program, run_and_report):
    outcome = run_and_report([program("programs/random_calls"), str(seed), str(STEPS)])
    assert outcome.status == 0, outcome.stderr
    truth, process = json.loads(outcome.stdout), outcome.process
    assert process["complete"]

    wanted, reported = Counter(), Counter()
    for status in ("unreleased", "reclaimed"):
        for kind, (count, size) in truth[status].items():
            wanted[status, kind, "count"] = count
            wanted[status, kind, "bytes"] = size
    for site in process["sites"]:
        for measure in ("count", "bytes"):
            reported[site["status"], site["kind"], measure] += site[measure]
    wanted.update(truth["errors"])
    for error in process["errors"]:
        reported[error["type"]] += error["count"]

    sizes = [("unreleased", kind, "bytes") for kind in SHARED_BYTES]
    wanted_sizes = [wanted.pop(key) for key in sizes]
    reported_size = sum(reported.pop(key, 0) for key in sizes)
    assert {
        key: (reported[key], wanted[key]) for key in reported | wanted if reported[key] != wanted[key]
    } == {}
    assert max(wanted_sizes) <= reported_size <= sum(wanted_sizes)
