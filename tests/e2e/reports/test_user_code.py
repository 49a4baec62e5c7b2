"""The user's own code is blamed, also where it is installed or lies among a framework's headers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

START = """import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)
"""
PACKAGE = """import ctypes
def take(size):
    ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), size)
def main(more=False):
    take(100)
    if more: take(200)
def through(other):
    other.take(100)
"""
HEADER = """#include <algorithm>
extern "C" int cudaMalloc(void**, unsigned long);
inline void Scratch() {
  void* made[1];
  std::for_each(made, made + 1, [](void*& each) { cudaMalloc(&each, 100); });
}
"""


@pytest.fixture
def run(sandbox):
    """Give a function that runs a script with a few packages, in an environment named after one."""
    folder = sandbox.root / "engine" / "lib" / "site-packages"
    for name in ("engine", "helper", "torch", "transformers"):
        (folder / name).mkdir(parents=True)
        (folder / name / "__init__.py").write_text(PACKAGE)

    def start(script, *options, work="run"):
        (sandbox.root / work).mkdir(exist_ok=True)
        path = sandbox.root / work / "script.py"
        path.write_text(START + "import engine, helper, torch, transformers\n" + script)
        command = [sys.executable, "-B", path]
        return sandbox.product.run(command, path.parent, options=options, env={"PYTHONPATH": str(folder)})

    return start


def blamed(process):
    sites = [site for site in process["sites"] if site["kind"] == "device_memory"]
    frames = [site["frames"][site["blame"]] for site in sorted(sites, key=lambda site: site["bytes"])]
    return [f"{'/'.join(Path(frame['file']).parts[-2:])}:{frame['line']}" for frame in frames]


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        ("engine.main()", ["engine/__init__.py:3"]),
        ("def main():\n    engine.main()\nmain()", ["engine/__init__.py:3"]),
        ("engine.through(torch)", ["engine/__init__.py:8"]),
        ("engine.through(helper)", ["engine/__init__.py:8"]),
        ("torch.main()", ["run/script.py:6"]),
        ("transformers.through(torch)", ["run/script.py:6"]),
        ("engine.take(1)\nhelper.take(2)", ["run/script.py:6", "run/script.py:7"]),
    ],
)
def test_script_that_calls_into_one_package(run, script, lines):
    assert blamed(run(script).process) == lines


def test_rules_and_baselines_match_whichever_line_is_blamed(run, product, tmp_path):
    alone = run("engine.main()\npass\npass\n", work="alone")
    both = run("engine.main()\npass\npass\nhelper.take(300)", work="both")
    for old, new in ((alone, both), (both, alone)):
        (tmp_path / "rules").write_text(product.cli("report", "--gen-suppressions", old.ledgers).stdout)
        product.cli("report", "--format", "json", "-o", tmp_path / "old.json", old.ledgers)
        (process,) = product.report("--suppressions", tmp_path / "rules", new.ledgers)
        assert [site["status"] for site in process["sites"] if site["bytes"] == 100] == ["suppressed"]
        (process,) = product.report("--baseline", tmp_path / "old.json", new.ledgers)
        assert [site["baseline"] for site in process["sites"] if site["bytes"] == 100] == ["known"]


@pytest.mark.parametrize("more", ["", "\nhelper.take(300)"])
def test_generated_rule_tells_the_packages_lines_apart(more, run, product, tmp_path):
    rules = product.cli(
        "report", "--gen-suppressions", run("engine.main(0)" + more, work="old").ledgers
    ).stdout
    (tmp_path / "rules").write_text(rules)
    (process,) = product.report("--suppressions", tmp_path / "rules", run("engine.main(1)" + more).ledgers)
    assert [site["bytes"] for site in process["sites"] if site["status"] == "unreleased"] == [200]


def test_mine_names_an_installed_package(run, product):
    outcome = run("engine.through(torch)\nhelper.take(200)", "--mine", "engine")
    assert "made in  through" in outcome.stderr
    ledgers = outcome.ledgers
    for pattern in ("engine", "^engine/", "*/site-packages/engine/*", "nothing,engine"):
        assert blamed(product.report("--mine", pattern, ledgers)[0]) == [
            "engine/__init__.py:8",
            "run/script.py:7",
        ]
    assert (
        blamed(product.report("--mine", "engine", "--mine", "helper", ledgers)[0])[1]
        == "helper/__init__.py:3"
    )
    done = product.cli("report", "--format", "json", ledgers, env={"CUDALEDGER_MINE": "torch"})
    assert blamed(json.loads(done.stdout)["processes"][0])[0] == "torch/__init__.py:3"
    empty = run("", work="empty").ledgers
    assert "made in  through" in product.cli("diff", "--mine", "engine", empty, ledgers).stdout
    assert "__init__.py:8 through" in product.cli("watch", "--mine", "engine", "-n", "1", ledgers).stdout
    assert "CUDALEDGER_MINE=engine" in product.cli("env", "--mine", "engine").stdout
    assert product.cli("report", "--mine", "^", ledgers).returncode == 2


def test_mine_keeps_the_blame_from_the_one_package_that_it_calls(run, product):
    (process,) = product.report("--mine", "engine", run("engine.through(helper)").ledgers)
    assert blamed(process) == ["engine/__init__.py:8"]


def test_mine_names_a_header_among_a_frameworks(sandbox, product):
    (sandbox.root / "include" / "torch").mkdir(parents=True)
    (sandbox.root / "include" / "torch" / "my_ops.h").write_text(HEADER)
    (sandbox.root / "app.cc").write_text("#include <torch/my_ops.h>\nint main() { Scratch(); }\n")
    line = [
        "c++",
        "-g",
        f"-I{sandbox.root}/include",
        "app.cc",
        "-o",
        "app",
        product.sim / "libcudart_static.a",
    ]
    subprocess.run([*line, "-pthread", "-ldl"], cwd=sandbox.root, check=True)
    outcome = product.run([sandbox.root / "app"], sandbox.root)
    assert blamed(outcome.process)[0].endswith("app.cc:2")
    for pattern in ("my_ops.h", "include/torch/", "*"):
        assert blamed(product.report("--mine", pattern, outcome.ledgers)[0]) == ["torch/my_ops.h:5"]
