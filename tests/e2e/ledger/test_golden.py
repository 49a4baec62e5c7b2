"""A ledger of each released format version opens without damage, and gives the same report as before."""

import gzip
import json
import re

import pytest

from harness.paths import FIXTURES, ROOT

GOLDEN = sorted((FIXTURES / "golden").glob("*.ledger.gz"))
BLOCK_SIZE = 16384
# Readers skip what they do not know, so these needed no new version.
ADDED_TABLES = {"holdings", "lost", "pool_snapshots", "references", "releases", "searches"}
# Sentences may be reworded.
FREE_TO_CHANGE = {"text", "notes", "ledger"}
# A forecast is left out where the run is too short for it, and the span of a rise leaves out the start-up.
NEED_ONLY_EXIST = re.compile(r".*\.runs_out|.*\.memory\[\d+](\.shares\[\d+])?\.(from|growth)")
RATE_TOLERANCE = 0.02


def assert_contains(actual, wanted, place="report"):
    """Later releases may add fields, but not change or drop any."""
    if NEED_ONLY_EXIST.fullmatch(place):
        return
    if isinstance(wanted, dict):
        for key in wanted.keys() - FREE_TO_CHANGE:
            assert_contains(actual[key], wanted[key], f"{place}.{key}")
    elif isinstance(wanted, list):
        assert len(actual) == len(wanted), place
        for index, value in enumerate(wanted):
            assert_contains(actual[index], value, f"{place}[{index}]")
    elif place.endswith("per_second"):
        assert actual == pytest.approx(wanted, rel=RATE_TOLERANCE), place
    else:
        assert actual == (pytest.approx(wanted) if isinstance(wanted, float) else wanted), place


def test_there_is_one_for_each_version():
    assert [path.name for path in GOLDEN] == ["version-1.ledger.gz"]


def test_the_newest_uses_every_table_of_its_release():
    headers = "".join(path.read_text() for path in (ROOT / "include/internal/format").glob("*.h"))
    data = gzip.decompress(GOLDEN[-1].read_bytes())
    names = (data[at + 16 : at + 64].rstrip(b"\0") for at in range(BLOCK_SIZE, len(data), BLOCK_SIZE))
    known = set(re.findall(r'kTable\[] = "(\w+)"', headers))
    assert {name.decode() for name in names if name} == known - ADDED_TABLES
    assert b"attached" in data


@pytest.mark.parametrize("packed", GOLDEN, ids=lambda path: path.name)
def test_gives_the_same_report_as_when_recorded(packed, product, tmp_path):
    ledger = tmp_path / "golden.ledger"
    ledger.write_bytes(gzip.decompress(packed.read_bytes()))
    # With no binaries to be found, every name comes from the ledger itself.
    (process,) = product.report("--list", "--all", "--sysroot", tmp_path, ledger)
    assert process["complete"]
    report = json.loads(packed.with_name(packed.name.replace(".ledger.gz", ".json")).read_text())
    assert_contains([process], report["processes"])
