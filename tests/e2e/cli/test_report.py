"""`cudaledger report`: its inputs, filters, suppressions and text."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

LEAKS = "scenarios/static/core/runtime_calls"


@pytest.fixture
def ledger_of(product, program, tmp_path):
    def record(name):
        known = set(tmp_path.glob("out/*.ledger"))
        product.cli("run", "-o", tmp_path / "out", "--", program(name))
        (new,) = set(tmp_path.glob("out/*.ledger")) - known
        return new

    return record


@pytest.fixture
def ledger(ledger_of):
    return ledger_of(LEAKS)


def findings(process):
    return [site for site in process["sites"] if site["status"] in ("unreleased", "reclaimed")]


def newer(data):
    return data[:16] + (9).to_bytes(4, "little") + (~9 & 0xFFFFFFFF).to_bytes(4, "little") + data[24:]


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (None, "No such file"),
        (lambda data: b"", "empty"),
        (lambda data: data[:100], "cut short"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: b"\x7fELF" + data[4:], "not a cudaledger ledger"),
        (newer, "newer format"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(corrupt, cause, ledger, product, tmp_path):
    bad = tmp_path / "bad.ledger"
    if corrupt:
        bad.write_bytes(corrupt(ledger.read_bytes()))
    done = product.cli("report", bad)
    assert done.returncode == 2
    assert "bad.ledger" in done.stderr
    assert cause in done.stderr
    assert "no leaks" not in done.stdout


def test_one_bad_file_does_not_hide_the_others(ledger, product):
    (ledger.parent / "empty.ledger").touch()
    os.mkfifo(ledger.parent / "pipe.ledger")
    done = product.cli("report", ledger.parent)
    assert done.stdout.startswith("INCOMPLETE")
    assert "UNRELEASED" in done.stdout
    assert "empty.ledger" in done.stderr
    assert "pipe.ledger" in done.stderr


def test_a_folder_gives_its_newest_run(ledger, ledger_of, product):
    newest = ledger_of("scenarios/static/contexts/reset")
    assert [process["ledger"] for process in product.report(ledger.parent)] == [str(newest)]
    assert "1 older ledger" in product.cli("report", ledger.parent).stdout
    assert len(product.report(ledger, newest, ledger.parent)) == 2


@pytest.mark.parametrize("ending", ["finish", "kill"])
def test_copies_of_a_ledger_count_as_one_process(ending, scripted, product, tmp_path):
    launcher = [product.tool, "run", "--"]
    with scripted.start("start", before=launcher, preload=False) as service:
        original = scripted.ledger
        for name in ("a.ledger", "z.ledger"):
            assert product.cli("snapshot", original, "-o", scripted.ledgers / name).returncode == 0
        shutil.copytree(scripted.ledgers, tmp_path / "copies" / "early")
        service.do("cache")
        assert [process["ledger"] for process in product.report(scripted.ledgers)] == [str(original)]
        if ending == "kill":
            os.kill(service.pid, signal.SIGKILL)
        assert service.finish().endswith(f"Ledger: {original}\n")
    shutil.copytree(scripted.ledgers, tmp_path / "copies" / "late")
    (process,) = product.report(tmp_path / "copies")
    assert process["ledger"] == str(tmp_path / "copies" / "late" / original.name)


def test_the_output_file_never_replaces_a_ledger(ledger, product, tmp_path):
    assert product.cli("report", "--format", "json", "-o", tmp_path / "r.json", ledger).stdout == ""
    assert json.loads((tmp_path / "r.json").read_text())["schema"] == 1
    assert product.cli("report", "-o", ledger, ledger).returncode == 2
    assert product.cli("snapshot", ledger, "-o", ledger).returncode == 2
    assert product.report(ledger)[0]["complete"]


def test_filters(ledger, ledger_of, product):
    assert {site["kind"] for site in product.report("--kind", "event,stream", ledger)[0]["sites"]} == {
        "event",
        "stream",
    }
    assert len(findings(product.report("--top", "1", ledger)[0])) == 1
    assert product.cli("report", "--top", "2", ledger).stdout.count("UNRELEASED") == 2
    assert "KEPT" in product.cli("report", "--all", ledger_of("scenarios/static/process/killed")).stdout
    two = ledger_of("scenarios/static/core/two_devices")
    assert {site["device"] for site in product.report("--device", "1", two)[0]["sites"]} == {1}


def test_list_shows_single_handles(ledger, product):
    text = product.cli("report", "--list", ledger).stdout
    for site in findings(product.report("--list", ledger)[0]):
        assert len(site["handles"]) == site["count"]
        assert sum(handle["bytes"] for handle in site["handles"]) == site["bytes"]
        assert all(handle["value"] in text for handle in site["handles"])


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_terminals(variables, coloured, ledger, product):
    assert "\x1b" not in product.cli("report", ledger).stdout
    screen, terminal = pty.openpty()
    environment = {
        k: v for k, v in product.environment({"TERM": "xterm"}).items() if k != "NO_COLOR"
    } | variables
    subprocess.run(
        [product.tool, "report", "--top", "1", ledger], stdout=terminal, env=environment, check=True
    )
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)


def test_generated_rules_hide_everything_and_are_counted(ledger, ledger_of, product, tmp_path):
    ledgers = [ledger, ledger_of("scenarios/static/errors/double_release")]
    rules = tmp_path / "rules.txt"
    rules.write_text(product.cli("report", "--gen-suppressions", *ledgers).stdout + "leak:Nowhere\n")
    done = product.cli("report", "--suppressions", rules, "--error-exitcode", "9", *ledgers)
    assert done.returncode == 0
    assert re.search(r"Suppressed by event:.*: \d+ at \d+ site", done.stdout)
    assert "Unused suppression rules: leak:Nowhere" in done.stdout
    assert "no leaks" not in done.stdout


@pytest.mark.parametrize(
    ("rule", "hidden"),
    [("leak:runtime_calls.cc", "all"), ("leak:^main$", "all"), ("event:*", "event"), ("leak:^ain", "none")],
)
def test_rules_match_files_functions_and_kinds(rule, hidden, ledger, product, tmp_path):
    (tmp_path / "rules.txt").write_text(rule)
    before = findings(product.report(ledger)[0])
    after = product.report("--suppressions", tmp_path / "rules.txt", ledger)[0]["sites"]
    assert {site["id"] for site in after if site["status"] == "suppressed"} == {
        site["id"] for site in before if hidden in ("all", site["kind"])
    }


def test_a_double_release_shows_three_places(ledger_of, product):
    error = product.report(ledger_of("scenarios/static/errors/double_release"))[0]["errors"][0]
    made, first, second = (
        part["frames"][part["blame"]]["line"] for part in (error["creation"], error["first_release"], error)
    )
    assert made < first < second


def test_a_failed_create_shows_who_held_most(product, program, tmp_path):
    outcome = product.run(
        [program("examples/contexts_per_test")], tmp_path, env={"CUDASIM_MAX_CONTEXTS": "25"}
    )
    (error,) = outcome.process["errors"]
    assert (error["code"], error["holders_by_count"][0]["kind"], error["holders_by_count"][0]["count"]) == (
        2,
        "context",
        25,
    )
    assert all(context["device_cost"] == 524 << 20 for context in outcome.process["contexts"])
    assert "out of memory" in outcome.stderr


def test_handles_of_ended_threads_are_pointed_out(ledger_of, product):
    assert (
        "threads that made them have all ended"
        in product.cli("report", ledger_of("scenarios/static/core/threads")).stdout
    )


def test_help_and_version(product):
    assert re.fullmatch(r"cudaledger \d+\.\d+\.\d+\n", product.cli("--version").stdout)
    assert "CUDALEDGER_DEPTH" in product.cli("run", "--help").stdout
    assert product.cli().returncode == product.cli("frobnicate").returncode == 2
