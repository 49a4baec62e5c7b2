"""With --baseline, only what is new or larger is a finding."""

import json

import pytest

from harness.jobs import PYTHON

SCRIPT = """import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, int(sys.argv[1]))
def work(allocate, pointer):
{}
work(cuda.cuMemAlloc_v2, ctypes.byref(ctypes.c_uint64()))
"""
OLD = ["allocate(pointer, 100)", "allocate(pointer, 200)", "cuda.cuMemFree_v2(5)"]


@pytest.fixture
def compare(host):
    def record(name, lines, device=0, ranks=1):
        script = host.root / "script.py"
        script.write_text(SCRIPT.format("\n".join(f"    {line}" for line in lines)))
        for _ in range(ranks):
            env = {"CUDALEDGER_OUTPUT": str(host.root / name), "CUDALEDGER_RUN_ID": name}
            assert host.run(*PYTHON, script, str(device), env=env).returncode == 0
        return host.root / name

    baseline = host.root / "old.json"
    host.product.cli("report", "--format", "json", "-o", baseline, record("old", OLD, ranks=2))

    def compare(lines, *options, **how):
        ledgers = record("new", lines, **how)
        return host.product.cli("report", "--baseline", baseline, "--error-exitcode", "9", *options, ledgers)

    return compare


@pytest.mark.parametrize("lines", [OLD, ["pass", *OLD], OLD[1:], ["allocate(pointer, 50)", *OLD[1:]]])
def test_same_moved_or_smaller_passes(compare, lines):
    done = compare(lines, device=1, ranks=3)
    assert done.returncode == 0, done.stdout
    assert "SUMMARY: nothing new or larger" in done.stdout
    assert "UNRELEASED" not in done.stdout


def test_new_line_among_old_ones_is_the_only_finding(compare):
    done = compare(["allocate(pointer, 7)", *OLD])
    assert done.returncode == 9
    assert "1 device buffer, 7 B" in done.stdout
    assert "New since the baseline." in done.stdout
    assert "SUMMARY: 1 new or larger finding, 4 sites known from the baseline" in done.stdout


@pytest.mark.parametrize("line", ["allocate(pointer, 101)", "for _ in 'ab': allocate(pointer, 50)"])
def test_larger_fails(compare, line):
    done = compare([line, *OLD[1:]])
    assert done.returncode == 9
    assert "Worse than in the baseline, which has 1 (100 B)." in done.stdout


def test_more_misuse_fails(compare):
    assert compare([*OLD, OLD[-1]]).returncode == 9


def test_its_json_is_the_next_baseline(compare, host):
    lines = ["allocate(pointer, 7)", *OLD]
    text = compare(lines, "--format", "json").stdout
    (process,) = json.loads(text)["processes"]
    assert sorted(item["baseline"] for item in process["sites"] + process["errors"]) == ["known"] * 4 + [
        "new"
    ]
    (host.root / "old.json").write_text("\ufeff" + text.replace("\n", "\r\n"))
    assert compare(lines).returncode == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1"),
        (b"cudaledger: ./app exited", "line 1"),
        (b"[]", "no report"),
        (b'{"schema": 2, "processes": []}', "schema"),
        (b'{"schema": 1, "processes": [{"omitted_findings": 2}]}', "--top"),
        (b'{"schema": 1, "processes": [{}]}', "sites"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_baseline_stops_the_run_before_it_starts(product, tmp_path, content, cause):
    (tmp_path / "old.json").write_bytes(content)
    done = product.cli("run", "--baseline", tmp_path / "old.json", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "old.json: not a baseline" in done.stderr
    assert cause in done.stderr
