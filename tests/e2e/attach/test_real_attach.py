"""Attaching to programs that use the real driver and the real frameworks, on a real GPU."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from harness.frameworks import COMMON_ENV
from harness.paths import FIXTURES, ROOT
from harness.product import run_concurrently
from harness.untracked import untracked

ENV = COMMON_ENV | {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.015"}
SCRIPT = FIXTURES / "caches/attach_cases.py"
SERVICE = FIXTURES / "attach/service.cc"
CASES = ["Leak", "torch_server", "jax_loop", "cupy_loop"]


@pytest.fixture(scope="module")
def reports(gpu_product, tmp_path_factory):
    folder = tmp_path_factory.mktemp("attach")

    def record(case):
        (work := folder / case).mkdir()
        command = [sys.executable, "-B", SCRIPT, case]
        if case == "Leak":
            subprocess.run(
                ["nvcc", "-g", "-O1", f"-I{ROOT}", SERVICE, "-o", work / "service", "-lcuda"], check=True
            )
            command = [work / "service", "leak", "recycle"]
        with untracked(gpu_product, command, work, ENV) as target:
            done = gpu_product.cli("attach", "-o", work, "--duration", "6s", "--format", "json", target.pid)
            assert done.returncode == 0, done.stderr
            (work / "report.txt").write_text(done.stderr + gpu_product.cli("report", work).stdout)
        return json.loads(done.stdout)["processes"][0]

    return run_concurrently(
        record, [case for case in CASES if case == "Leak" or find_spec(case.split("_")[0])]
    )


@pytest.mark.parametrize("case", CASES)
def test_the_leak_is_found_at_its_line(case, reports):
    process = reports.get(case) or pytest.skip(f"needs {case.split('_')[0]}")
    lines = (SERVICE if case == "Leak" else SCRIPT).read_text().splitlines()
    growing = [site for site in process["sites"] if site["growing"] and not site.get("explained_by")]
    assert {lines[site["frames"][site["blame"]]["line"] - 1].split()[-1] for site in growing} == {case}
    # CuPy looks some functions up through ctypes, which keeps their addresses on the heap.
    assert [gap["type"] for gap in process["gaps"]] == ["not_taken_over"] * (case == "cupy_loop")
    assert process["errors"] == []
    if case != "Leak":
        assert growing[0]["holders"][0]["path"].startswith("kept[*]")
        assert (
            sum(each["count"] for each in process["older_holders"] if each["path"].startswith("kept[*]"))
            >= 20
        )
