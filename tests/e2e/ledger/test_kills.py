"""A ledger is consistent at every moment: after a kill, and while the program changes and extends it."""

import random
import struct
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness.report import unreleased

# In the order of tests/fixtures/programs/churn.c, with the size of each handle.
KINDS = {"device_memory": 100, "managed_memory": 200, "pinned_memory": 300, "event": 0}
BOUNDS = struct.Struct("=8q")


@contextmanager
def churning(sandbox, seed, after):
    """Start the program, wait for its line `after`, and kill it at the end of the block."""
    (sandbox.root / "bounds").write_bytes(bytes(BOUNDS.size))
    env = sandbox.environment({"LD_PRELOAD": str(sandbox.product.preload), "CUDALEDGER_QUIET": "1"})
    command = [sandbox.programs / "churn", sandbox.root / "bounds", str(seed)]
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert f"{after}\n" in child.stdout
            yield
            assert child.poll() is None, child.stdout.read()
        finally:
            child.kill()


def test_200_kills(sandbox):
    rng = random.Random(1)
    opened = 0
    for seed in range(200):
        # One kill in five is aimed at the first call, which makes the file.
        early = seed % 5 == 0
        with churning(sandbox, seed, "starting" if early else "started"):
            time.sleep(rng.uniform(0, 0.003 if early else 0.04))
        bounds = BOUNDS.unpack((sandbox.root / "bounds").read_bytes())
        if early and not any(sandbox.ledgers.glob("*.ledger")):
            assert not any(bounds)
            continue
        process = sandbox.process()
        assert (process["state"], process["gaps"], process["errors"]) == ("died", [], []), seed
        for (kind, size), low, high in zip(KINDS.items(), bounds[::2], bounds[1::2], strict=True):
            assert low <= unreleased(process, kind, "count") <= high, (seed, kind)
            assert low * size <= unreleased(process, kind) <= high * size, (seed, kind)
        next(sandbox.ledgers.glob("*.ledger")).unlink()
        opened += 1
    assert opened >= 160


@pytest.mark.parametrize("way", ["report", "snapshot"])
def test_reading_under_churn_shows_no_torn_record(sandbox, way):
    seen = 0
    for seed in range(8):
        with churning(sandbox, seed, "started"):
            (ledger,) = sandbox.ledgers.glob("*.ledger")
            for _ in range(3):
                source = ledger
                if way == "snapshot":
                    source = sandbox.root / "copy.ledger"
                    done = sandbox.product.cli("snapshot", ledger, "-o", source)
                    assert done.returncode == 0, done.stderr
                (process,) = sandbox.product.report(source)
                assert (process["complete"], process["gaps"], process["errors"]) == (True, [], [])
                assert way == "snapshot" or process["state"] == "running"
                for site in (site for site in process["sites"] if site["kind"] in KINDS):
                    assert site["bytes"] == site["count"] * KINDS[site["kind"]]
                    assert site["frames"][0]["module"].endswith("/churn")
                    seen += site["count"]
        ledger.unlink()
    assert seen > 0
