"""A ledger from another machine gives the right lines once --sysroot names a copy of that machine's files."""

import json
import shutil

from harness.expectations import differences
from harness.report import blamed_frame, findings
from harness.scenario import find_scenario


def test_sysroot_supplies_the_target_machines_files(product, program, tmp_path):
    scenario = find_scenario("core/plugin")
    target = tmp_path / "target"
    target.mkdir()
    command = [
        shutil.copy(program(f"scenarios/static/core/plugin{end}"), target) for end in ("", ".plugin.so")
    ]
    # The target machine has no analyzer to save the symbols.
    ledgers = product.record(command, tmp_path)

    sysroot = tmp_path / "sysroot"
    shutil.move(target, sysroot / target.relative_to("/"))

    def report(*options):
        done = product.cli("report", "--format", "json", *options, ledgers)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["processes"]

    assert {blamed_frame(site).get("line") or None for site in findings(report()[0])} == {None}
    assert differences(report("--sysroot", sysroot), scenario.source, scenario.expectations) == []
