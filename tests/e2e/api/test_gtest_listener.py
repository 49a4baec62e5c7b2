"""The GoogleTest listener fails exactly the tests that leak, on the simulated driver or a GPU."""

import json
import re

import pytest


@pytest.fixture
def suite(program):
    return program("api/listener_suite")


def results(folder):
    suites = json.loads((folder / "test_detail.json").read_text())["testsuites"]
    return {test["name"]: test.get("failures", []) for suite in suites for test in suite["testsuite"]}


@pytest.mark.parametrize("flags", ["", "--gtest_brief=1 --gtest_shuffle --gtest_random_seed=7"])
def test_fails_exactly_the_leaking_tests(suite, run_and_report, tmp_path, flags):
    outcome = run_and_report([suite, "--gtest_output=json", *flags.split()])
    assert outcome.status == 1
    failures = results(tmp_path)
    leaking = {name for name in failures if name.startswith("Leaks")}
    assert (len(leaking), len(failures)) == (6, 13)
    assert {name for name, failed in failures.items() if failed} == leaking
    assert set(re.findall(r"\[  FAILED  \] \w+\.(\w+) \(", outcome.stdout)) == leaking
    plan = failures["LeaksAPlan"][0]["failure"]
    assert re.search(
        r"1 cuFFT plan.*Transform.*suite.cc:\d+  \(by cufftPlan1d\).*LeaksAPlan_Test", plan, re.S
    ), plan


def test_suppressions_apply(suite, run_and_report, tmp_path):
    (tmp_path / "rules").write_text("leak:Plain_Leaks")
    run_and_report(
        [suite, "--gtest_output=json"], options=["--suppressions", "rules", "--fail-on", "unreleased"]
    )
    assert {name for name, failed in results(tmp_path).items() if failed} == {"LeaksAStream"}


def test_baseline_applies(suite, run_and_report, tmp_path):
    old = [suite, "--gtest_filter=-*LeaksAPlan"]
    run_and_report(old, options=["--format", "json", "--report-file", "old.json"])
    run_and_report([suite, "--gtest_output=json"], options=["--baseline", "old.json"])
    assert {name for name, failed in results(tmp_path).items() if failed} == {"LeaksAPlan"}


def test_without_the_preload_it_says_so_once(suite, product, tmp_path):
    done = product.run_alone([suite, "--gtest_repeat=2"], tmp_path)
    assert done.returncode == 0
    assert done.stderr.count("cudaledger: the leak check is inactive") == 1
