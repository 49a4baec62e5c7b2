"""A report on several processes shows each finding once, and points out the rank that differs."""

import shutil

from harness.jobs import SCREEN_LINES, copy_to_host, marked_line
from harness.paths import JOBS
from harness.product import PYTHON
from harness.report import buffers_by_line

COMMON, ODD = marked_line("rank.py", "common"), marked_line("rank.py", "odd")


def launch(sandbox, ranks, *options, world=4, script=JOBS / "rank.py"):
    for rank in ranks:
        env = {
            "TORCHELASTIC_RUN_ID": "j",
            "RANK": str(rank),
            "WORLD_SIZE": str(world),
            "CUDALEDGER_QUIET": "1",
        }
        done = sandbox.run(*PYTHON, script, *options, env=env)
        assert done.returncode in (0, -9), done.stderr


def report(sandbox, folder=None):
    (group,) = sandbox.product.json_report(folder or sandbox.ledgers)["merged"]
    text = sandbox.product.cli("report", folder or sandbox.ledgers).stdout
    assert len(text.splitlines()) <= SCREEN_LINES, text
    return group, text


def differences(group):
    return {tuple(each["ranks"]): each["reasons"] for each in group["differences"]}


def test_equal_sites_merge_across_devices_and_installations(sandbox):
    launch(sandbox, [0, 1], "two-devices")
    launch(
        sandbox, [2, 3], "two-devices", script=shutil.copytree(JOBS, sandbox.root / "elsewhere") / "rank.py"
    )
    group, text = report(sandbox)
    assert {line: (found["ranks"], found["bytes"]) for line, found in buffers_by_line(group).items()} == {
        COMMON: ([0, 1, 2, 3], 8000),
        ODD: ([1], 77),
    }
    assert differences(group) == {(1,): ["finding"]}
    assert text.count(COMMON) == text.count(ODD) == 1
    assert "on 4 of 4 ranks" in text
    assert "on 1 of 4 ranks: only rank 1" in text
    assert sandbox.product.cli("report", "--all", sandbox.ledgers).stdout.count("of 4, pid") == 4


def test_ranks_that_differ(sandbox):
    launch(sandbox, [0, 1, 2, 3, 5], "more=2", "kill=3", world=8)
    group, text = report(sandbox)
    assert differences(group) == {(1,): ["finding"], (2,): ["far_more"], (3,): ["ending"]}
    assert group["missing_ranks"] == [[4, 4], [6, 7]]
    assert "MISSING  ranks 4, 6-7 of 8" in text
    assert "Far more on rank 2" in text
    assert "leaked" not in text


def test_rank_that_alone_grows_comes_first(sandbox):
    launch(sandbox, range(4), "grow=3")
    group, text = report(sandbox)
    assert differences(group) == {(3,): ["grows", "finding"], (1,): ["finding"]}
    assert text.index(marked_line("rank.py", "growing")) < min(text.index(ODD), text.index(COMMON))
    assert "SUMMARY: 4 findings, 1 growing." in text


def test_errors_and_stray_contexts_merge(sandbox):
    launch(sandbox, range(4), "stray", "misuse")
    group, text = report(sandbox)
    assert [each["ranks"] for each in group["errors"] + group["stray_contexts"]] == [[0, 1, 2, 3]] * 2
    assert text.count("STRAY CONTEXT") == text.count("INVALID RELEASE") == 1
    assert "1 misused release" in text


def test_child_of_a_rank_is_not_another_rank(sandbox):
    launch(sandbox, range(2), "child", world=2)
    group, text = report(sandbox)
    assert (len(group["processes"]), group["ranks"]) == (6, [0, 1])
    assert "2 ranks in 6 processes" in text


def test_missing_rank_is_not_no_leaks(sandbox):
    for rank in (0, 2):
        sandbox.run("workload", "start", env={"PMI_RANK": str(rank), "PMI_SIZE": "3"})
    summary = sandbox.product.cli("report", "--kind", "event", sandbox.ledgers).stdout.splitlines()[-1]
    assert "1 rank missing" in summary
    assert "MISSING" not in sandbox.product.cli("report", min(sandbox.ledgers.iterdir())).stdout


def test_build_that_is_found_for_one_rank_only(sandbox):
    for rank in range(2):
        (sandbox.root / str(rank)).mkdir()
        program = shutil.copy(sandbox.programs / "workload", sandbox.root / str(rank))
        sandbox.run(program, "start", "leak=10", env={"PMI_RANK": str(rank), "PMI_SIZE": "2"})
    shutil.rmtree(sandbox.root / "0")
    group, _ = report(sandbox)
    assert [found["ranks"] for found in buffers_by_line(group).values()] == [[0, 1]]


def test_unrelated_programs_stay_apart(sandbox):
    (folder := sandbox.root / ("a-long-way-down" * 4)).mkdir()
    other = shutil.copy(sandbox.programs / "workload", folder / "other")
    for program, steps in [("workload", ["leak=5"])] * 3 + [("workload", []), (other, ["leak=5"])]:
        sandbox.run(program, "start", *steps, env={"CUDALEDGER_RUN_ID": "r", "CUDALEDGER_QUIET": "1"})
    _, text = report(sandbox)
    assert "in 3 of 4 processes" in text
    assert "/other start leak=5 (pid" in text


def test_thousand_ledgers(sandbox):
    launch(sandbox, [0], world=1000)
    (usual,) = sandbox.ledgers.iterdir()
    launch(sandbox, [1], world=1000)
    (odd,) = set(sandbox.ledgers.iterdir()) - {usual}
    copies = sandbox.root / "copies"
    for rank in range(1000):
        node = f"node{rank // 8}"
        target = copies / node / f"{rank}.ledger"
        copy_to_host(odd if rank == 613 else usual, target, node, skew=rank // 8 * 100, rank=rank)
    sandbox.setup = ["ulimit -n 32"]
    text = sandbox.run(sandbox.product.tool, "report", copies, tracked=False).stdout
    assert len(text.splitlines()) <= SCREEN_LINES
    assert "1,000 ranks on 125 hosts" in text
    assert "on 1,000 of 1,000 ranks, 1.9 MiB in all" in text
    assert "on 1 of 1,000 ranks: only rank 613 (pid 7 on node76)" in text
    shutil.rmtree(copies)
