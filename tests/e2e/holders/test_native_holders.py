"""What --holders says of a native program's handles, and that asking does the program no harm."""

import json
import platform
import random
import time

import pytest

from harness.paths import FIXTURES
from harness.running import running

SOURCE = (FIXTURES / "holders/holder_cases.cc").read_text().splitlines()


def place(comment):
    (line,) = [number for number, text in enumerate(SOURCE, 1) if text.endswith(f"// {comment}")]
    return f"holder_cases.cc:{line}"


def sites_by_size(process):
    return {site["bytes"] // site["count"]: site for site in process["sites"] if site["bytes"]}


def paths(site):
    return [(holder["path"], holder["count"]) for holder in site["holders"]]


def on_stack(function, thread):
    if platform.machine() == "aarch64":
        return f"the stack of thread {thread}"
    return f"the stack of {function} in thread {thread}"


@pytest.fixture
def cases(program):
    return program("programs/holder_cases")


@pytest.fixture
def run(cases, run_and_report):
    return lambda steps, *options, **env: run_and_report([cases, *steps.split()], options=options, env=env)


def test_roots_and_blocks_are_named(run):
    process = run("lose keep serve exit", "--holders").process
    sites = sites_by_size(process)
    assert {size: paths(site) for size, site in sites.items()} == {
        64: [("kept", 1)],
        100: [],
        200: [(f"frame_cache -> heap block made at {place('Frame')}", 20)],
        300: [(f"memory mapped at {place('Page')}", 1)],
        400: [(f"kept -> buffer made at {place('Pinned')}", 1)],
        500: [(on_stack("Serve()", "server"), 1)],
        600: [(on_stack("main::{lambda}", "holder_cases"), 1)],
    }
    assert {size: site["lost"] for size, site in sites.items()} == dict.fromkeys(sites, 0) | {100: 20}
    kinds = {site["kind"]: site for site in process["sites"]}
    assert paths(kinds["event"]) == [("event_table", 500)]
    assert paths(kinds["stream"]) == [("own_stream of thread holder_cases", 1)]


def test_lost_ranks_first_and_can_fail_the_run(run, product):
    outcome = run("keep lose", "--fail-on", "lost", "--error-exitcode", "9")
    assert outcome.status == 9
    assert outcome.stderr.splitlines()[2].startswith("LOST  ")
    assert "Nothing points to 20 of them any more." in outcome.stderr
    assert "1 lost" in outcome.stderr.splitlines()[-1]
    assert {site["status"] for site in outcome.process["sites"]} == {"unreleased"}
    assert "frame_cache" in product.export(outcome.ledgers, "html").read_text()


def test_held_handles_do_not_fail_on_lost(run):
    outcome = run("keep", "--fail-on", "lost", "--error-exitcode", "9")
    assert outcome.status == 0
    assert "LOST" not in outcome.stderr


def test_without_the_flag_nothing_is_said(run, product):
    outcome = run("lose keep")
    assert outcome.process["holder_search"] is None
    assert [
        (site["lost"], site["holders"]) for site in outcome.process["sites"] if site["lost"] is not None
    ] == []
    assert "has nothing to go by" in product.cli("report", "--fail-on", "lost", outcome.ledgers).stdout


@pytest.mark.parametrize(
    ("step", "reason"), [("managed", "more managed memory"), ("protect", "could not be read")]
)
def test_memory_that_cannot_be_read_leaves_doubt(run, step, reason):
    outcome = run(f"lose keep {step}", "--holders")
    sites = sites_by_size(outcome.process)
    assert (sites[100]["lost"], sites[200]["lost"]) == (None, 0)
    assert reason in outcome.stderr
    assert "LOST" not in outcome.stderr


def test_current_context_is_not_lost(run):
    (site,) = [site for site in run("contexts", "--holders").process["sites"] if site["kind"] == "context"]
    assert (site["count"], site["lost"]) == (3, 2)


def test_search_at_out_of_memory_survives_a_kill(run):
    process = run("fill kill", "--holders").process
    assert (process["state"], process["holder_search"]["trigger"]) == ("died", "out_of_memory")
    assert (
        "buffers -> heap block made at holder_cases.cc"
        in sites_by_size(process)[1 << 30]["holders"][0]["path"]
    )


def test_with_the_host_heap_sampled_too(run):
    process = run("lose", "--holders", "--host-heap").process
    assert process["host_heap"] is not None
    assert sum(site["lost"] or 0 for site in process["sites"]) == 20


def test_names_outlast_the_program_file(cases, run_and_report, product, tmp_path):
    copy = tmp_path / "copy"
    copy.write_bytes(cases.read_bytes())
    copy.chmod(0o700)
    ledgers = run_and_report([copy, "keep"], options=["--holders"]).ledgers
    copy.unlink()
    assert "held by  event_table\n" in product.cli("report", "--all", ledgers).stdout


def test_ranks_are_merged(cases, product, tmp_path):
    for rank in "01":
        env = {
            "RANK": rank,
            "WORLD_SIZE": "2",
            "MASTER_ADDR": "host",
            "MASTER_PORT": "1",
            "CUDALEDGER_RUN_ID": "job",
        }
        env |= {"CUDALEDGER_HOLDERS": "1", "LD_PRELOAD": f"{product.preload}:{product.heap}"}
        ledgers = product.record([cases, "keep", *["lose"] * int(rank)], tmp_path, **env)
    (group,) = product.json_report(ledgers)["merged"]
    assert group["findings"][0]["lost"] == 20
    assert group["findings"][0]["holders"][0]["path"].startswith("frame_cache")
    text = product.cli("report", ledgers).stdout
    assert "LOST  " in text
    assert "frame_cache" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "only if it was started with --holders"), (["--holders", "--no-history"], "--no-history")],
)
def test_request_that_cannot_be_served_is_refused(cases, product, tmp_path, options, message):
    with running(product, [cases, "lose", "wait"], tmp_path, *options) as program:
        done = product.cli("holders", str(program.pid))
    assert (done.returncode, done.stdout, program.status) == (2, "", 0)
    assert message in done.stderr


def test_a_thread_that_cannot_stop_costs_the_others_nothing(cases, product, tmp_path):
    with running(product, [cases, "lose", "stall", "busy", "wait"], tmp_path, "--holders") as program:
        for _ in range(8):
            done = product.cli("holders", "--format", "json", str(program.pid))
            (process,) = json.loads(done.stdout)["processes"]
            assert "did not stop in time" in process["holder_search"]["native_problem"]
            assert not any(site["lost"] for site in process["sites"])
    assert program.status == 0, program.stderr


def test_a_child_of_vfork_is_no_second_process(cases, product, tmp_path):
    with running(product, [cases, "lose", "stall", "wait"], tmp_path) as program:
        (process,) = product.report("--pid", str(program.pid))
    assert process["notes"] == []


def test_requests_at_random_moments_do_no_harm(cases, product, tmp_path):
    rng = random.Random(1)
    with running(product, [cases, "lose", "keep", "busy", "wait"], tmp_path, "--holders") as program:
        for _ in range(200):
            time.sleep(rng.random() / 200)
            done = product.cli("holders", "--format", "json", str(program.pid))
            assert done.returncode == 0, done.stderr
            (process,) = json.loads(done.stdout)["processes"]
            assert process["holder_search"]["native_problem"] is None
            lost = {site["bytes"] // site["count"]: site["lost"] for site in process["sites"] if site["lost"]}
            assert lost.keys() == {100}
        assert "  held by  " in product.cli("holders", str(program.pid)).stdout
    assert (program.status, program.stdout) == (0, "wait\n"), program.stderr
    assert next(program.ledgers.glob("*.ledger")).stat().st_size < 2 << 20
