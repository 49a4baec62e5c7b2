"""Each format is read by its real consumer, with quotes, brackets, semicolons and newlines in the names."""

import gzip
import json
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from harness.paths import FIXTURES, JOBS
from harness.product import PYTHON, wait_for
from harness.validators import (
    ESCAPED_NAME,
    HOSTILE_NAME,
    SCHEMA,
    VALIDATORS,
    check_schema,
    find_module,
    find_program,
    missing,
    output_of,
)

BUFFERS = 250
CONTEXT = 524 << 20


@pytest.fixture(scope="module")
def pool_ledgers(product, program, tmp_path_factory):
    steps = ["start", "other=7", "reset", "alloc=4096", "blocks=3", "keep=why", "name=x"]
    return product.record([program("api/annotated"), *steps], tmp_path_factory.mktemp("pool_ledgers"))


@pytest.fixture
def no_ledgers(tmp_path):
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


def test_json_fits_its_schema(product, hostile_ledgers, pool_ledgers, no_ledgers, tmp_path):
    check_schema(product.json_report(no_ledgers))
    check_schema(product.json_report("--list", "--since", HOSTILE_NAME, hostile_ledgers))
    (rules := tmp_path / "rules").write_text("pool_block:*")
    check_schema(
        product.json_report(
            "--suppressions", rules, "--baseline", product.export(hostile_ledgers, "json"), pool_ledgers
        )
    )
    (golden := tmp_path / "golden.ledger").write_bytes(
        gzip.decompress((FIXTURES / "golden/version-1.ledger.gz").read_bytes())
    )
    check_schema(product.json_report("--list", golden))
    for rank in "01":
        ranks = product.record(
            [*PYTHON, JOBS / "rank.py", "stray", "misuse"], tmp_path, PMI_RANK=rank, PMI_SIZE="3"
        )
    check_schema(product.json_report(ranks))


def test_schema_refuses_a_wrong_report(product, pool_ledgers):
    report = product.json_report(pool_ledgers)
    report["processes"][0]["sites"][0]["status"] = "lost"
    with pytest.raises(find_module("jsonschema").ValidationError):
        check_schema(report)


def test_pprof(product, hostile_ledgers):
    path = product.export(hostile_ledgers, "pprof")
    top = pprof(path, "-top", "-unit=B", "-lines", "-tagfocus=growing=true")
    assert "Type: inuse_space" in top
    assert re.search(rf"{BUFFERS << 20}B .* {re.escape(ESCAPED_NAME)} /src/", top), top
    assert f"of {(BUFFERS << 20) + CONTEXT}B total" in top
    assert re.search(r"\b3 .* cuEventCreate", pprof(path, "-top", "-sample_index=inuse_objects"))
    assert ESCAPED_NAME in pprof(path, "-tags")


def test_pprof_counts_each_byte_once(product, pool_ledgers):
    path = product.export(pool_ledgers, "pprof", "--weight", "count")
    assert "Type: inuse_objects" in pprof(path, "-top")
    assert f"of {4096 + CONTEXT}B total" in pprof(path, "-top", "-unit=B", "-sample_index=inuse_space")
    assert "of 7B total" in pprof(path, "-top", "-unit=B", "-sample_index=reclaimed_space")


@pytest.mark.parametrize(("weight", "total"), [("bytes", (BUFFERS << 20) + CONTEXT), ("count", BUFFERS + 4)])
def test_folded(product, hostile_ledgers, weight, total):
    script = find_program("flamegraph.pl", "/usr/share/perl5/Devel/NYTProf")
    picture = output_of("perl", script, product.export(hostile_ledgers, "folded", "--weight", weight))
    # That script passes on a character that XML forbids.
    titles = [
        node.text for node in ElementTree.fromstring(picture.replace("\uffff", "")).iterfind(".//{*}title")
    ]
    assert any(title.startswith(f"all ({total:,} samples") for title in titles), titles
    assert sum("alert(1)" in title and title.startswith('a"b') for title in titles) == 1


def test_trace(product, hostile_ledgers):
    path = product.export(hostile_ledgers, "trace")
    if not (VALIDATORS / "node_modules").exists():
        missing("Chrome's trace parser")
    reader = [find_program("node"), FIXTURES / "formats/read_trace.mjs", VALIDATORS / "node_modules"]
    parsed = json.loads(output_of(*reader, path))
    assert parsed["microseconds"] >= 5e6
    assert "hostile_name.py" in parsed["processes"][0]
    assert {ESCAPED_NAME, "INVALID RELEASE", "FAILED CREATE"} <= set(parsed["events"])
    counters = [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "C"]
    tracked = [event["args"]["bytes"] for event in counters if event["name"] == "device 0 tracked"]
    assert tracked == sorted(tracked)
    assert tracked[-1] == pytest.approx(BUFFERS << 20, rel=0.1)
    assert any(event["name"].startswith(f"#1 cuMemAlloc in {ESCAPED_NAME}") for event in counters)


def test_junit(product, hostile_ledgers):
    name = ESCAPED_NAME.replace("\uffff", "\\uffff")
    assert junit_results(product.export(hostile_ledgers, "junit")) == {
        f"device_memory in {name}": ["Failure"],
        "event in steady": ["Failure"],
        "invalid_release in <module>": ["Failure"],
        f"failed_create in {name}": ["Skipped"],
    }
    narrowed = junit_results(product.export(hostile_ledgers, "junit", "--fail-on", "growing"))
    assert [case for case, result in narrowed.items() if result == ["Failure"]] == [
        f"device_memory in {name}"
    ]


def test_junit_passes_only_what_was_tracked(product, pool_ledgers, no_ledgers):
    assert junit_results(product.export(pool_ledgers, "junit", "--kind", "event")) == {"no findings": []}
    assert junit_results(product.export(no_ledgers, "junit")) == {"CUDA was tracked": ["Error"]}


def test_prometheus(product, hostile_ledgers, no_ledgers):
    series = promtool(product.export(hostile_ledgers, "prometheus"))
    function = 'function="' + ESCAPED_NAME.replace("\\", "\\\\").replace('"', '\\"')
    assert metric(series, "cudaledger_finding_bytes", function) == BUFFERS << 20
    assert metric(series, "cudaledger_finding_bytes_per_second", function) > 0
    assert metric(series, "cudaledger_findings", 'growing="true"') == 1
    assert metric(series, "cudaledger_runs_out_seconds", 'device="0"') > 0
    assert metric(series, "cudaledger_errors_total", "invalid_release") == 1
    assert promtool(product.export(no_ledgers, "prometheus"))["cudaledger_processes"] == 0


def test_watch_keeps_a_file_fresh_across_restarts(sandbox, program):
    path = sandbox.root / "cudaledger.prom"
    line = [
        sandbox.product.tool,
        "watch",
        "--format",
        "prometheus",
        "-o",
        path,
        "--interval",
        "0.05",
        sandbox.ledgers,
    ]
    with subprocess.Popen(line, env=sandbox.environment(), stdout=subprocess.PIPE) as watch:
        try:
            wait_for(path.exists)
            for size in (1111, 2222):
                sandbox.run(program("api/annotated"), "start", f"alloc={size}", "sleep=100")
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


def test_formats_without_a_verdict_warn(product, no_ledgers):
    assert "saw no CUDA" in product.cli("report", "--format", "folded", no_ledgers).stderr


def test_binary_format_stays_out_of_the_programs_messages(product):
    done = product.cli("run", "--format", "pprof", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--report-file" in done.stderr


def test_the_schema_describes_every_field():
    def undescribed(node):
        fields = node.get("properties", {})
        for name, field in fields.items():
            if "description" not in field and "/properties/" not in field.get("$ref", ""):
                yield name

    missing = []
    json.loads(SCHEMA.read_text(), object_hook=lambda node: missing.extend(undescribed(node)) or node)
    assert missing == []
