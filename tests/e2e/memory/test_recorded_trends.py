"""The verdicts on ledgers that PyTorch left on a real GPU; see fixtures/recorded."""

import gzip
import json

import pytest

from harness.paths import FIXTURES

RECORDED = FIXTURES / "recorded"


def line_of(fault):
    lines = (RECORDED / "service.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {fault}"))


@pytest.fixture
def ledger(fault, tmp_path):
    path = tmp_path / "recorded.ledger"
    path.write_bytes(gzip.decompress((RECORDED / f"{fault}.ledger.gz").read_bytes()))
    return path


@pytest.mark.parametrize(
    ("fault", "trend"),
    [("healthy", None), ("kept_losses", "growing"), ("late_leak", "growing"), ("reloads", "rose")],
)
def test_only_the_faulty_line_has_a_trend(fault, trend, ledger, product):
    (process,) = product.report("--all", ledger)
    found = {
        (site["frames"][site["blame"]]["line"], site["trend"])
        for site in process["sites"]
        if site["trend"] != "flat"
    }
    assert found == ({(line_of(fault), trend)} if trend else set())


@pytest.mark.parametrize("fault", ["reloads"])
def test_a_rise_fails_the_run_only_on_request(ledger, product):
    tolerant = product.cli("report", "--error-exitcode", "9", ledger)
    assert tolerant.returncode == 0
    assert "ROSE  768 MiB in 3 device buffers between" in tolerant.stdout
    assert "Nothing keeps growing" not in tolerant.stdout
    assert product.cli("report", "--error-exitcode", "9", "--fail-on", "rose", ledger).returncode == 9


@pytest.mark.parametrize("fault", ["reloads"])
def test_diff_gives_the_same_verdict(ledger, product, tmp_path):
    healthy = tmp_path / "healthy.ledger"
    healthy.write_bytes(gzip.decompress((RECORDED / "healthy.ledger.gz").read_bytes()))
    changes = json.loads(product.cli("diff", "--format", "json", healthy, ledger).stdout)["sites"]
    assert "rose" in [change["trend"] for change in changes]
