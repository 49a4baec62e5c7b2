"""The pytest plugin fails exactly the tests that leak."""

import re
import shutil

from harness.paths import FIXTURES, ROOT
from harness.product import PYTHON


def run_suite(sandbox, *options, tracked=True, folder=ROOT / "python"):
    line = [
        *PYTHON,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "cudaledger.pytest_plugin",
        "--noconftest",
    ]
    suite = FIXTURES / "api/plugin_suite.py"
    return sandbox.run(*line, suite, *options, env={"PYTHONPATH": str(folder)}, tracked=tracked)


def test_fails_exactly_the_leaking_tests(sandbox):
    done = run_suite(sandbox, "--cudaledger")
    assert done.returncode == 1
    assert re.findall(r"(?m)^(?:ERROR|FAILED) \S+::(\w+)", done.stdout) == [
        "test_leaks_a_buffer",
        "test_leaks_in_its_fixture",
        "test_leaks_before_a_wide_parameter",
    ]
    assert re.search(r'777 B.*test_leaks_a_buffer .*plugin_suite.py:\d+.*Named "hoarded"', done.stdout, re.S)
    names = [checkpoint["name"] for checkpoint in sandbox.process()["checkpoints"]]
    assert names[1].endswith("plugin_suite.py::test_leaks_a_buffer")


def test_as_a_wheel_installs_it_it_needs_no_preload(sandbox, product, tmp_path):
    folder = tmp_path / "site-packages"
    shutil.copytree(ROOT / "python/cudaledger", folder / "cudaledger")
    (folder / "libexec").symlink_to(product.preload.parent)
    (folder / "bin").symlink_to(product.tool.parent)
    done = run_suite(sandbox, "--cudaledger", tracked=False, folder=folder)
    assert len(re.findall(r"(?m)^(?:ERROR|FAILED) \S+::(\w+)", done.stdout)) == 3, done.stdout
    assert len(re.findall(r"(?m)^ERROR \S+::test_leaks", done.stdout)) == 3
    assert "cudaledger: the leak check" not in done.stdout


def test_is_off_unless_asked_for(sandbox):
    done = run_suite(sandbox)
    assert (done.returncode, "cudaledger" in done.stdout) == (0, False)


def test_without_the_preload_it_says_so_once(sandbox):
    done = run_suite(sandbox, "-o", "cudaledger=true", tracked=False)
    assert (done.returncode, done.stdout.count("the leak check is inactive")) == (0, 1)
