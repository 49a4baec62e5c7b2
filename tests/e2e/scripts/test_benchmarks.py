"""The benchmarks still run. Nothing here depends on what they measure."""

import re
import subprocess
from pathlib import Path

from harness.paths import ROOT


def test_every_section_without_a_gpu_gives_its_verdicts(pytestconfig):
    build = Path(pytestconfig.getoption("--build-dir")).resolve()
    command = [ROOT / "scripts/benchmark.sh", f"--prefix={build}", "--seconds=0", "--handles=1000"]
    result = subprocess.run(
        [*command, "lean", "heap", "start", "space", "search", "attach", "report"],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    for unit in ("times as much added", "times no tool", "ms more"):
        assert f" {unit} (must " in result.stdout
    # These have targets only at the full size.
    for unit in ("bytes", "MiB", "ms per GiB", "times preloaded"):
        assert re.search(rf"=> .*\d {unit}", result.stdout)
