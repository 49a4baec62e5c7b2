"""The C API, and what reports make of it."""

import re
import shutil
import subprocess

import pytest

from harness.paths import ROOT
from harness.report import blamed_frame

EVERY_CALL = (
    "mark=a start alloc=999 name=b keep=c begin=d other=5 end blocks=3 unblock=1 clear=1 bad-arguments"
)


@pytest.fixture
def run(sandbox, program):
    def run(steps, **env):
        done = sandbox.run(program("api/annotated"), *steps.split(), env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


def sites(process, kind="device_memory"):
    return {(blamed_frame(s)["function"], s["status"]): s for s in process["sites"] if s["kind"] == kind}


def amounts(process, kind="device_memory"):
    return {key: (site["count"], site["bytes"]) for key, site in sites(process, kind).items()}


def answers(done):
    return [tuple(map(int, line.split())) for line in re.findall(r"(?m)^alive (.*)", done.stderr)]


def test_harmless_without_the_preload(sandbox, program):
    sandbox.compare(program("api/annotated"), *EVERY_CALL.split())
    assert answers(sandbox.run(program("api/annotated"), "start", "alloc=1", "ask", tracked=False)) == [
        (0, 0, 0)
    ]


def test_opens_no_ledger_by_itself(sandbox, run):
    done = run("mark=a begin=b end bad-arguments ask")
    assert done.stderr == "alive 0 0 1\n<end>\n"
    assert not sandbox.ledgers.exists()


@pytest.mark.parametrize(
    "compiler",
    [
        "cc -std=c99 -fPIE -pie",
        "cc -std=c11 -fno-pic -no-pie",
        "c++ -xc++ -std=c++11 -fPIC -no-pie -fvisibility=hidden",
    ],
)
def test_header_needs_nothing_linked(sandbox, compiler):
    source = sandbox.root / "user.c"
    source.write_text(
        "#include <cudaledger/cudaledger.h>\n"
        "int main(void) { return cudaledger_active() + 2 * cudaledger_name(7, 0); }\n"
    )
    strict = [
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Wshadow",
        "-Wconversion",
        "-Werror",
        "-DCUDALEDGER_CHECK_HEADER",
    ]
    subprocess.run(
        [*compiler.split(), *strict, f"-I{ROOT}/include", source, "-o", sandbox.root / "user"], check=True
    )
    assert sandbox.run(sandbox.root / "user", tracked=False).returncode == 0
    assert sandbox.run(sandbox.root / "user").returncode == 1


def test_names_and_checkpoints_are_reported(sandbox, run):
    done = run("mark=boot start alloc=1 name=first mark=warm alloc=2 name=old name=second alloc=4 mark=boot")
    assert 'Named "first", "second".' in done.stderr
    assert '2 made after checkpoint "warm".' in done.stderr
    (process,) = sandbox.product.report("--list", sandbox.ledgers)
    (site,) = sites(process).values()
    assert [handle.get("name") for handle in site["handles"]] == ["first", "second", None]
    assert site["made_after"] == [{"checkpoint": "warm", "count": 2}]
    assert [checkpoint["name"] for checkpoint in process["checkpoints"]] == ["warm", "boot"]


def test_alive_since_is_exact(run):
    done = run("start alloc=1 mark ask other=2 ask alloc=4 free ask mark ask " + "alloc=8 mark ask " * 50)
    assert answers(done) == [(0, 0, 1), (1, 2, 1), (1, 2, 1)] + [(0, 0, 1)] * 51
    assert "made in  Other" in done.stderr
    assert "in  Alloc" not in done.stderr.split("exited after")[0]


def test_alive_since_truncates_its_text(run):
    assert "\nSTILL<end>" in run("start alloc=1 ask=6").stderr


def test_alive_since_leaves_out_what_is_kept_or_suppressed(sandbox, run):
    (sandbox.root / "rules").write_text("leak:Other")
    done = run(
        "mark start alloc=1 keep begin alloc=2 end other=4 ask",
        CUDALEDGER_SUPPRESSIONS=str(sandbox.root / "rules"),
    )
    assert answers(done) == [(0, 0, 1)]


def test_alive_since_says_when_it_cannot_tell(sandbox, run):
    done = run("start alloc=1 ask", CUDALEDGER_SUPPRESSIONS="/nowhere")
    assert answers(done) == [(0, 0, 0)]
    assert "Cannot tell: /nowhere" in done.stderr
    (sandbox.root / "a/b/c").mkdir(parents=True)
    sandbox.preloads = [shutil.copy(sandbox.product.preload, sandbox.root / "a/b/c")]
    done = run("start alloc=1 keep begin other=2 end ask")
    assert answers(done) == [(0, 0, 0)]
    assert "no bin/cudaledger" in done.stderr
    assert "SUMMARY: 0 sites with findings" in done.stderr


def test_what_is_kept_is_held(sandbox, run):
    run("start alloc=1 keep=cache alloc=2 begin=outer begin=inner other=4 end other=8 end other=16")
    process = sandbox.process()
    assert amounts(process) == {
        ("Alloc", "held"): (1, 1),
        ("Alloc", "unreleased"): (1, 2),
        ("Other", "held"): (2, 12),
        ("Other", "unreleased"): (1, 16),
    }
    assert [sites(process)[name, "held"]["kept_because"] for name in ("Alloc", "Other")] == ["cache", "outer"]


def test_what_is_kept_is_not_reclaimed(sandbox, run):
    run("start alloc=1 keep begin alloc=2 end other=4 reset")
    assert amounts(sandbox.process()) == {("Other", "reclaimed"): (1, 4)}


def test_labels_end_with_their_handles_and_take_bounded_room(sandbox, run):
    run("start requests=20000")
    (ledger,) = sandbox.ledgers.iterdir()
    assert ledger.stat().st_size < 4 << 20
    process = sandbox.process()
    assert [(s["status"], s["count"], s.get("names")) for s in sites(process, "event").values()] == [
        ("unreleased", 4, None)
    ]
    names = {checkpoint["name"] for checkpoint in process["checkpoints"]}
    assert len(names) == 4096
    assert {"request 20000", "(one of many whose names were dropped)", "request 1"} <= names


def test_pool_blocks_are_not_counted_twice(sandbox, run):
    # Large enough for its peak not to wait for a sample.
    size = 2 << 20
    done = run(f"start alloc={size} blocks=6 name=first unblock=5 clear=2 ask")
    process = sandbox.process()
    assert amounts(process, "pool_block") == {("Blocks", "unreleased"): (3, 300)}
    (buffer,) = sites(process).values()
    assert (buffer["bytes"], buffer["lent_bytes"], buffer["footprint"], buffer.get("names")) == (
        size,
        300,
        size - 300,
        None,
    )
    assert process["device_bytes"] == process["peak"]["bytes"] == size
    assert answers(done) == [(4, size, 1)]


def test_since_skips_the_warm_up(sandbox, run):
    run("start other=1 mark=first reset alloc=2 mark=warm alloc=4 mark=end")
    report = {
        since: sandbox.product.report("--since", since, sandbox.ledgers)[0]
        for since in ("0s", "first", "warm")
    }
    assert amounts(report["0s"]) == {("Other", "reclaimed"): (1, 1), ("Alloc", "unreleased"): (2, 6)}
    assert amounts(report["first"]) == {("Alloc", "unreleased"): (2, 6)}
    assert amounts(report["warm"]) == {("Alloc", "unreleased"): (1, 4)}
    done = sandbox.product.cli("report", "--since", "end", "--error-exitcode", "9", sandbox.ledgers)
    assert (done.returncode, 'no leaks since "end"' in done.stdout) == (0, True)
    for wrong in ("wram", "1h"):
        done = sandbox.product.cli("report", "--since", wrong, sandbox.ledgers)
        assert (done.returncode, '"warm"' in done.stderr) == (2, True)


def test_what_is_kept_may_not_grow_after_the_warm_up(sandbox, run):
    done = run("start begin=cache grow=25 mark=early grow=230 mark=late")
    assert "Marked as kept on purpose (cache), but it keeps growing." in done.stderr
    for since, growing in (("early", [True]), ("late", [])):
        (process,) = sandbox.product.report("--since", since, sandbox.ledgers)
        assert [site["growing"] for site in sites(process).values()] == growing
