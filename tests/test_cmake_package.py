"""An installed tree that has been moved serves find_package and cudaledger_add_test."""

import re

from harness.product import execute

PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(cudaledger REQUIRED)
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


def test_tests_fail_on_findings(host, build_dir):
    def run(*command, status=0):
        done = execute(command, host.environment(), host.root)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    run("cmake", "--install", build_dir, "--prefix", host.root / "first")
    prefix = (host.root / "first").rename(host.root / "moved")
    assert (prefix / "share/cudaledger/python/cudaledger/pytest_plugin.py").exists()
    for name, text in {"CMakeLists.txt": PROJECT, "app.c": PROGRAM, "rules": "context:main"}.items():
        (host.root / name).write_text(text)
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
    assert len(list((host.root / "the build/cudaledger/leaky").iterdir())) == 1
