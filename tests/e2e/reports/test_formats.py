"""Each format is read by its real consumer, with quotes, brackets, semicolons and newlines in the names."""

import gzip
import json
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from harness.jobs import FOLDER as JOBS
from harness.jobs import PYTHON, read
from harness.puppet import wait_for
from harness.scenario import ROOT
from harness.validators import (
    FOLDER,
    NASTY,
    check_schema,
    export,
    find_module,
    find_program,
    missing,
    output_of,
    record,
)

SHOWN = NASTY.replace("\n", "\\x0a").replace("\x1b", "\\x1b")
BUFFERS = 250
CONTEXT = 524 << 20


@pytest.fixture(scope="module")
def lent(product, program, tmp_path_factory):
    steps = ["start", "other=7", "reset", "alloc=4096", "blocks=3", "keep=why", "name=x"]
    return record(product, tmp_path_factory.mktemp("lent"), [program("api/annotated"), *steps])


@pytest.fixture
def nothing(tmp_path):
    (tmp_path / "empty").mkdir()
    return tmp_path / "empty"


def pprof(path, *options):
    return output_of(find_program("go"), "tool", "pprof", *options, path)


def promtool(path):
    with path.open() as file:
        done = subprocess.run([find_program("promtool"), "check", "metrics"], stdin=file, capture_output=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
    series = [line.rsplit(" ", 1) for line in path.read_text().splitlines() if not line.startswith("#")]
    assert len(dict(series)) == len(series)
    return {name: float(value) for name, value in series}


def metric(series, name, *labels):
    (value,) = (v for key, v in series.items() if key.split("{")[0] == name and all(x in key for x in labels))
    return value


def junit_results(path):
    suites = find_module("junitparser").JUnitXml.fromfile(str(path))
    for suite in suites:
        stated = (suite.tests, suite.failures, suite.errors, suite.skipped)
        suite.update_statistics()
        assert stated == (suite.tests, suite.failures, suite.errors, suite.skipped)
    return {case.name: [type(each).__name__ for each in case.result] for suite in suites for case in suite}


def test_json_fits_its_schema(product, nasty, lent, nothing, tmp_path):
    check_schema(read(product, nothing))
    check_schema(read(product, "--list", "--since", NASTY, nasty))
    (rules := tmp_path / "rules").write_text("pool_block:*")
    check_schema(read(product, "--suppressions", rules, "--baseline", export(product, nasty, "json"), lent))
    (golden := tmp_path / "golden.ledger").write_bytes(
        gzip.decompress((ROOT / "tests/fixtures/golden/version-1.ledger.gz").read_bytes())
    )
    check_schema(read(product, "--list", golden))
    for rank in "01":
        ranks = record(
            product, tmp_path, [*PYTHON, JOBS / "rank.py", "stray", "misuse"], PMI_RANK=rank, PMI_SIZE="3"
        )
    check_schema(read(product, ranks))


def test_schema_refuses_a_wrong_report(product, lent):
    report = read(product, lent)
    report["processes"][0]["sites"][0]["status"] = "lost"
    with pytest.raises(find_module("jsonschema").ValidationError):
        check_schema(report)


def test_pprof(product, nasty):
    path = export(product, nasty, "pprof")
    top = pprof(path, "-top", "-unit=B", "-lines", "-tagfocus=growing=true")
    assert "Type: inuse_space" in top
    assert re.search(rf"{BUFFERS << 20}B .* {re.escape(SHOWN)} /src/", top), top
    assert f"of {(BUFFERS << 20) + CONTEXT}B total" in top
    assert re.search(r"\b3 .* cuEventCreate", pprof(path, "-top", "-sample_index=inuse_objects"))
    assert SHOWN in pprof(path, "-tags")


def test_pprof_counts_each_byte_once(product, lent):
    path = export(product, lent, "pprof", "--weight", "count")
    assert "Type: inuse_objects" in pprof(path, "-top")
    assert f"of {4096 + CONTEXT}B total" in pprof(path, "-top", "-unit=B", "-sample_index=inuse_space")
    assert "of 7B total" in pprof(path, "-top", "-unit=B", "-sample_index=reclaimed_space")


@pytest.mark.parametrize(("weight", "total"), [("bytes", (BUFFERS << 20) + CONTEXT), ("count", BUFFERS + 4)])
def test_folded(product, nasty, weight, total):
    script = find_program("flamegraph.pl", "/usr/share/perl5/Devel/NYTProf")
    picture = output_of("perl", script, export(product, nasty, "folded", "--weight", weight))
    # That script passes on a character that XML forbids.
    titles = [
        node.text for node in ElementTree.fromstring(picture.replace("\uffff", "")).iterfind(".//{*}title")
    ]
    assert any(title.startswith(f"all ({total:,} samples") for title in titles), titles
    assert sum("alert(1)" in title and title.startswith('a"b') for title in titles) == 1


def test_trace(product, nasty):
    path = export(product, nasty, "trace")
    if not (FOLDER / "node_modules").exists():
        missing("Chrome's trace parser")
    reader = [find_program("node"), ROOT / "tests/fixtures/formats/read_trace.mjs", FOLDER / "node_modules"]
    parsed = json.loads(output_of(*reader, path))
    assert parsed["microseconds"] >= 5e6
    assert "nasty.py" in parsed["processes"][0]
    assert {SHOWN, "INVALID RELEASE", "FAILED CREATE"} <= set(parsed["events"])
    counters = [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "C"]
    tracked = [event["args"]["bytes"] for event in counters if event["name"] == "device 0 tracked"]
    assert tracked == sorted(tracked)
    assert tracked[-1] == pytest.approx(BUFFERS << 20, rel=0.1)
    assert any(event["name"].startswith(f"#1 cuMemAlloc in {SHOWN}") for event in counters)


def test_junit(product, nasty):
    name = SHOWN.replace("\uffff", "\\uffff")
    assert junit_results(export(product, nasty, "junit")) == {
        f"device_memory in {name}": ["Failure"],
        "event in steady": ["Failure"],
        "invalid_release in <module>": ["Failure"],
        f"failed_create in {name}": ["Skipped"],
    }
    narrowed = junit_results(export(product, nasty, "junit", "--fail-on", "growing"))
    assert [case for case, result in narrowed.items() if result == ["Failure"]] == [
        f"device_memory in {name}"
    ]


def test_junit_passes_only_what_was_tracked(product, lent, nothing):
    assert junit_results(export(product, lent, "junit", "--kind", "event")) == {"no findings": []}
    assert junit_results(export(product, nothing, "junit")) == {"CUDA was tracked": ["Error"]}


def test_prometheus(product, nasty, nothing):
    series = promtool(export(product, nasty, "prometheus"))
    function = 'function="' + SHOWN.replace("\\", "\\\\").replace('"', '\\"')
    assert metric(series, "cudaledger_finding_bytes", function) == BUFFERS << 20
    assert metric(series, "cudaledger_finding_bytes_per_second", function) > 0
    assert metric(series, "cudaledger_findings", 'growing="true"') == 1
    assert metric(series, "cudaledger_errors_total", "invalid_release") == 1
    assert promtool(export(product, nothing, "prometheus"))["cudaledger_processes"] == 0


def test_watch_keeps_a_file_fresh_across_restarts(host, program):
    path = host.root / "cudaledger.prom"
    line = [
        host.product.tool,
        "watch",
        "--format",
        "prometheus",
        "-o",
        path,
        "--interval",
        "0.05",
        host.ledgers,
    ]
    with subprocess.Popen(line, env=host.environment(), stdout=subprocess.PIPE) as watch:
        try:
            wait_for(path.exists)
            for size in (1111, 2222):
                host.run(program("api/annotated"), "start", f"alloc={size}", "sleep=100")
                wait_for(
                    lambda size=size: re.search(
                        rf"(?ms)^cudaledger_finding_bytes\S+ {size}$.*^cudaledger_running\S+ 0$",
                        path.read_text(),
                    )
                )
            assert watch.poll() is None
        finally:
            watch.terminate()
        assert watch.stdout.read() == b""
    assert promtool(path)["cudaledger_processes"] == 1


def test_formats_without_a_verdict_warn(product, nothing):
    assert "saw no CUDA" in product.cli("report", "--format", "folded", nothing).stderr


def test_binary_format_stays_out_of_the_programs_messages(product):
    done = product.cli("run", "--format", "pprof", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--report-file" in done.stderr
