"""A ledger of each released format version opens whole, and reads as it did."""

import gzip
import json
from pathlib import Path

import pytest

GOLDEN = sorted((Path(__file__).parent / "golden").glob("*.ledger.gz"))


def assert_contains(actual, wanted, place="report"):
    """Later releases may add fields, but not change or drop any."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert_contains(actual[key], value, f"{place}.{key}")
    elif isinstance(wanted, list):
        assert len(actual) == len(wanted), place
        for index, value in enumerate(wanted):
            assert_contains(actual[index], value, f"{place}[{index}]")
    else:
        assert actual == wanted, place


def test_there_is_one_for_each_version():
    assert [path.name for path in GOLDEN] == ["version-1.ledger.gz"]


@pytest.mark.parametrize("packed", GOLDEN, ids=lambda path: path.name)
def test_reads_as_it_did(packed, product, tmp_path):
    ledger = tmp_path / "golden.ledger"
    ledger.write_bytes(gzip.decompress(packed.read_bytes()))
    (process,) = product.report("--list", ledger)
    assert process["complete"]
    assert_contains(
        process, json.loads(packed.with_name(packed.name.replace(".ledger.gz", ".json")).read_text())
    )
