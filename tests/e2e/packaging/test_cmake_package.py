"""A moved install tree serves find_package and cudaledger_add_test, and a git URL serves FetchContent."""

import re
import shutil

import pytest

from harness.paths import ROOT
from harness.product import execute

PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(cudaledger 0.1 REQUIRED)
enable_testing()
add_executable(app app.c)
target_link_libraries(app cudaledger::api ${DRIVER})
cudaledger_add_test(NAME clean COMMAND app "" "a;b c")
cudaledger_add_test(NAME leaky COMMAND app)
cudaledger_add_test(NAME excused COMMAND app SUPPRESSIONS rules)
cudaledger_add_test(NAME filtered COMMAND app OPTIONS --kind event)
cudaledger_add_test(NAME failing COMMAND app wrong)
"""
PROGRAM = """
#include <cudaledger/cudaledger.h>
int cuInit(unsigned), cuCtxCreate_v2(void**, unsigned, int), cuCtxDestroy_v2(void*);
int main(int count, char** words) {
  void* context;
  if (!cudaledger_active() || cuInit(0) || cuCtxCreate_v2(&context, 0, 0)) return 3;
  return count == 1 ? 0 : cuCtxDestroy_v2(context) || count != 3 || strcmp(words[2], "a;b c");
}
"""
FETCHING = """
cmake_minimum_required(VERSION 3.21)
project(user CXX)
include(FetchContent)
FetchContent_Declare(cudaledger GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(cudaledger)
include(CTest)
find_package(GTest REQUIRED)
add_executable(suite suite.cc)
target_link_libraries(suite cudaledger::api GTest::gtest_main ${DRIVER})
cudaledger_add_test(NAME suite COMMAND suite)
"""
SUITE = """
#include <cudaledger/gtest_listener.h>
CUDALEDGER_CHECK_EACH_TEST();
extern "C" int cuInit(unsigned), cuCtxCreate_v2(void**, unsigned, int);
TEST(Suite, Clean) { EXPECT_TRUE(cudaledger_active()); }
TEST(Suite, Leaky) { void* context; cuInit(0); cuCtxCreate_v2(&context, 0, 0); }
"""


@pytest.fixture
def run(sandbox):
    def output_of(*command, status=0):
        done = execute(command, sandbox.environment(), sandbox.root)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return output_of


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_fetch_content_needs_nothing_but_the_headers(sandbox, run, product, build_dir):
    origin = sandbox.root / "origin"
    for folder in ("cmake", "include"):
        shutil.copytree(ROOT / folder, origin / folder)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ("init -b main", "add .", "commit --no-gpg-sign -m first"):
        run(*git, *step.split())
    (sandbox.root / "CMakeLists.txt").write_text(FETCHING)
    (sandbox.root / "suite.cc").write_text(SUITE)
    options = [f"-DURL={origin.as_uri()}", f"-DDRIVER={build_dir}/sim/libcuda.so.1"]
    run("cmake", "-GNinja", "-B", "built", *options, f"-DCMAKE_PROGRAM_PATH={product.tool.parent}")
    run("cmake", "--build", "built")
    output = run("ctest", "--test-dir", "built", "--output-on-failure", status=8)
    assert set(re.findall(r"\[ +(\w+) +] Suite\.(\w+)", output)) >= {("OK", "Clean"), ("FAILED", "Leaky")}


def test_tests_fail_on_findings(sandbox, run, build_dir):
    run("cmake", "--install", build_dir, "--prefix", sandbox.root / "first")
    prefix = (sandbox.root / "first").rename(sandbox.root / "moved")
    assert (prefix / "share/cudaledger/python/cudaledger/pytest_plugin.py").exists()
    for name, text in {"CMakeLists.txt": PROJECT, "app.c": PROGRAM, "rules": "context:main"}.items():
        (sandbox.root / name).write_text(text)
    run(
        "cmake",
        "-GNinja",
        "-B",
        "the build",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DDRIVER={build_dir}/sim/libcuda.so.1",
    )
    run("cmake", "--build", "the build")
    for _ in range(2):
        output = run("ctest", "--test-dir", "the build", status=8)
    assert re.findall(r"\d - (\w+) \(Failed\)", output) == ["leaky", "failing"]
    assert len(list((sandbox.root / "the build/cudaledger/leaky").iterdir())) == 1
