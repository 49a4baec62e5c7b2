"""`cudaledger diff` shows what changed by site: in one process, between runs, and across a rebuild."""

import json

import pytest

from harness.scripted_process import SERVICE
from harness.validators import check_schema


@pytest.fixture
def run(scripted, tmp_path):
    def whole_run(name, steps):
        with scripted.start("start " + steps, env={"CUDALEDGER_OUTPUT": str(tmp_path / name)}) as service:
            service.finish()
        return tmp_path / name

    return whole_run


def diff(product, *arguments):
    done = product.cli("diff", "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    changes = json.loads(done.stdout)
    check_schema(changes, "diff")
    return changes


def changes(result):
    """Give each site's blamed line, with its change and the differences in count and bytes."""
    return {
        site["frames"][site["blame"]]["line"]: (site["change"], site["count_delta"], site["bytes_delta"])
        for site in result["sites"]
    }


def test_two_snapshots(scripted, product, tmp_path):
    old, new = tmp_path / "old.ledger", tmp_path / "new.ledger"
    with scripted.start("start cache cache event plugin") as service:
        product.cli("snapshot", scripted.ledger, "-o", old)
        service.do("evict event event event second")
        product.cli("snapshot", scripted.ledger, "-o", new)
    scripted.remove()
    result = diff(product, old, new)
    assert list(changes(result).items()) == [
        (14, ("new", 1, 3000)),
        (11, ("larger", 3, 0)),
        (10, ("smaller", -1, -(1 << 20))),
    ]
    assert result["complete"]
    assert result["sites"][1]["count_per_second"] == pytest.approx(3 / result["elapsed"])
    assert changes(diff(product, new, old))[14] == ("gone", -1, -3000)
    assert "NEW is earlier" in product.cli("diff", new, old).stdout

    text = product.cli("diff", old, new).stdout
    assert text.startswith("cudaledger: 1 new, 1 larger, 1 smaller;")
    assert "+3 events (1 to 4)" in text
    assert len(text.splitlines()) <= 24

    (tmp_path / "rules").write_text("leak:EitherLine\n")
    assert set(changes(diff(product, "--suppressions", tmp_path / "rules", old, new))) == {10, 11}
    assert set(changes(diff(product, "--kind", "event", old, new))) == {11}
    assert set(changes(diff(product, "--top", "1", old, new))) == {14}
    assert changes(diff(product, "--all", old, new))[3] == ("unchanged", 0, 0)


def test_two_runs_of_one_build_keep_neighbouring_lines_apart(run, product):
    result = diff(product, run("old", "first cache"), run("new", "second cache"))
    assert changes(result) == {13: ("gone", -1, -1000), 14: ("new", 1, 3000)}
    assert result["elapsed"] is None


def test_two_builds_whose_lines_moved(run, scripted, product):
    old = run("old", "first second second cache")
    # The first of the two similar lines now has the number that the second had.
    scripted.deploy("\n" + SERVICE)
    result = diff(product, old, run("new", "first first second second cache"))
    assert changes(result) == {14: ("larger", 1, 1000)}
    assert result["sites"][0]["matched_by"] == "fingerprint"
    fixed = run("fixed", "first cache")
    assert changes(diff(product, old, fixed)) == {14: ("gone", -2, -6000)}
    assert product.cli("diff", old, fixed).stdout.startswith("cudaledger: 1 gone;")


def test_error_exitcode_counts_what_rose(run, product):
    few, more, misused = run("few", "cache"), run("more", "cache cache"), run("misused", "cache misuse")

    def status(*arguments):
        return product.cli("diff", "--error-exitcode", "7", *arguments).returncode

    assert [status(few, few), status(more, few), status(few, more), status(few, misused)] == [0, 0, 7, 7]
    assert status("--fail-on", "misuse", few, more) == 0


def test_an_incomplete_side_is_reported_first(run, product, tmp_path):
    (ledger,) = run("old", "cache").glob("*.ledger")
    content = bytearray(ledger.read_bytes())
    content[content.index(b"handles\0")] ^= 1
    damaged = tmp_path / "damaged.ledger"
    damaged.write_bytes(content)
    done = product.cli("diff", "--error-exitcode", "7", ledger, damaged)
    assert (done.returncode, done.stdout[:16]) == (7, "INCOMPLETE  new:")
    assert not diff(product, damaged, ledger)["complete"]

    (tmp_path / "empty").mkdir()
    for operands in ([ledger], [ledger, tmp_path / "empty"], [tmp_path / "none", ledger], [ledger] * 3):
        done = product.cli("diff", *operands)
        assert (done.returncode, done.stdout) == (2, "")


def test_growth_at_no_site_shows_in_the_measured_totals(sandbox, product):
    for name, steps in (("old", []), ("new", ["touch=64"])):
        env = {"CUDALEDGER_OUTPUT": str(sandbox.root / name), "CUDALEDGER_QUIET": "1"}
        assert sandbox.run("monitored", *steps, "start", "sleep=500", env=env).returncode == 0
    sides = sandbox.root / "old", sandbox.root / "new"
    (memory,) = (each for each in diff(product, *sides)["memory"] if each["where"] == "host")
    assert 60 << 20 < memory["new"] - memory["old"] < 68 << 20
    assert "MiB on the host" in product.cli("diff", *sides).stdout
