"""A ledger from another machine gives the right lines once --sysroot names a copy of that machine's files."""

import json
import shutil

from harness.findings import blamed_frame, differences, findings
from harness.scenario import SCENARIOS, Scenario


def test_sysroot_stands_in_for_the_board(product, program, tmp_path):
    scenario = Scenario(SCENARIOS / "core" / "plugin.cc")
    board = tmp_path / "board"
    board.mkdir()
    command = [
        shutil.copy(program(f"scenarios/static/core/plugin{end}"), board) for end in ("", ".plugin.so")
    ]
    # On a board there is no analyzer to save the symbols.
    ledgers = tmp_path / "ledgers"
    variables = {
        "LD_PRELOAD": str(product.preload),
        "CUDALEDGER_OUTPUT": str(ledgers),
        "CUDALEDGER_QUIET": "1",
    }
    done = product.run_alone(command, tmp_path, env=variables)
    assert done.returncode == 0, done.stderr

    sysroot = tmp_path / "sysroot"
    shutil.move(board, sysroot / board.relative_to("/"))

    def report(*options):
        done = product.cli("report", "--format", "json", *options, ledgers)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["processes"]

    assert {blamed_frame(site).get("line") or None for site in findings(report()[0])} == {None}
    assert differences(report("--sysroot", sysroot), scenario.source, scenario.expectations) == []
