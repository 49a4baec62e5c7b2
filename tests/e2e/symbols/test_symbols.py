"""Frames get the right line, or none: after a rebuild, from debug files, and on another machine."""

import os
import re
import shutil
import subprocess

import pytest

SOURCE = """\
extern "C" int cuInit(unsigned), cuGraphCreate(void**, unsigned);
namespace rig {
struct Camera {
  __attribute__((always_inline)) int Open() { return cuGraphCreate(&graph, 0) + 1; }
  void* graph;
};
}
__attribute__((noinline)) int Start() { return rig::Camera().Open() * 3; }
int main() { return cuInit(0) + Start() - 3; }
"""
LINES = [("rig::Camera::Open()", 4, True), ("Start()", 8, False), ("main", 9, False)]


@pytest.fixture
def build(product, tmp_path):
    def compile_app(*flags, source=SOURCE, compiler="c++"):
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} is not installed")
        (tmp_path / "app.cc").write_text(source)
        command = [
            compiler,
            "-O1",
            "-Wl,--build-id",
            *flags,
            "app.cc",
            product.sim / "libcuda.so.1",
            "-o",
            "app",
        ]
        subprocess.run(command, cwd=tmp_path, check=True)
        return tmp_path / "app"

    return compile_app


def places(process):
    (site,) = process["sites"]
    return [(frame["function"], frame["line"], frame["inlined"]) for frame in site["frames"][:3]]


def assert_offsets_only(process, warning):
    first = process["sites"][0]["frames"][0]
    assert (first["function"], first["line"]) == (None, None)
    assert first["module"].endswith("/app")
    assert int(first["offset"], 16) > 0
    assert any(warning in note for note in process["notes"])


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
@pytest.mark.parametrize("flags", ["-g", "-gdwarf-4", "-g -gz", "-g -gsplit-dwarf", "-g -no-pie"])
def test_lines_and_inlined_frames(compiler, flags, build, run_and_report, tmp_path):
    process = run_and_report([build(*flags.split(), compiler=compiler)]).process
    assert places(process) == LINES
    assert {frame["file"] for frame in process["sites"][0]["frames"][:3]} == {str(tmp_path / "app.cc")}


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
def test_without_its_dwo_an_inlined_header_does_not_hide_the_function(
    compiler, build, run_and_report, tmp_path
):
    source = SOURCE.replace("namespace rig {", '#line 1 "/usr/include/rig.h"\nnamespace rig {')
    source = source.replace("__attribute__((noinline))", '#line 8 "app.cc"\n__attribute__((noinline))')
    app = build("-g", "-gsplit-dwarf", source=source, compiler=compiler)
    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    outcome = run_and_report([app])
    assert places(outcome.process)[:2] == [("Start()", None, False), ("main", 9, False)]
    assert outcome.process["sites"][0]["blame"] == 0
    assert ".dwo" in outcome.stderr


def test_line_tables_alone_give_a_headers_line(build, run_and_report):
    source = '#line 1 "rig.h"\n' + SOURCE
    app = build(
        "-O0", "-gline-tables-only", source=source.replace("always_inline", "noinline"), compiler="clang++"
    )
    assert [line for _, line, _ in places(run_and_report([app]).process)] == [4, 8, 9]


@pytest.mark.parametrize("flags", [[], ["-gsplit-dwarf"]], ids=["whole", "split"])
def test_a_call_merged_from_two_lines_is_still_the_users(flags, build, run_and_report):
    source = """#line 1 "rig/app.cc"
extern "C" int cuInit(unsigned), cuGraphCreate(void**, unsigned);
void *first, *second;
int main(int count, char**) {
  int error = cuInit(0);
  if (count > 1)
    error = cuGraphCreate(&first, 1);
  else
    error = cuGraphCreate(&second, 0);
  return error != 0;
}"""
    outcome = run_and_report([build("-g", "-O2", *flags, source=source, compiler="clang++")])
    assert outcome.process["sites"][0]["frames"][0]["file"].endswith("app.cc")
    assert outcome.process["notes"] == []


def test_a_lambdas_fingerprint_and_rule_survive_other_builds(build, product, run_and_report, tmp_path):
    source = """extern "C" int cuInit(unsigned), cuGraphCreate(void**, unsigned);
void* graph;
__attribute__((noinline)) int NAME(int n) { return [n] { return cuGraphCreate(&graph, n) + 1; }() * 3; }
int main() { return cuInit(0) + NAME(0) - 3; }"""

    def fingerprint_of(name, *flags, compiler="c++"):
        outcome = run_and_report([build("-g", f"-DNAME={name}", *flags, source=source, compiler=compiler)])
        rules = product.cli("report", "--gen-suppressions", outcome.ledgers).stdout
        assert f"graph:@^{name}::lambda$" in rules.splitlines()
        fingerprint = outcome.process["sites"][0]["fingerprint"]
        shutil.rmtree(outcome.ledgers)
        return fingerprint

    assert (
        fingerprint_of("Decode", "-O0")
        == fingerprint_of("Decode", "-O2")
        == fingerprint_of("Decode", compiler="clang++")
    )
    assert fingerprint_of("Upload") != fingerprint_of("Decode")


def test_a_conda_librarys_lines_are_not_the_users(build, product, run_and_report, tmp_path):
    library = build("-g", "-shared", "-fPIC", f"-fdebug-prefix-map={tmp_path}=/usr/local/src/conda/rig-1.0")
    library = library.rename(tmp_path / "librig.so")
    source = 'extern "C" int cuInit(unsigned);\nint Start();\nint main() { return cuInit(0) + Start() - 3; }'
    outcome = run_and_report([build("-g", "-Wl,--no-as-needed", library, source=source)])
    assert re.search(r"made in  main .*app.cc:3 .* in librig.so, entered at Start", outcome.stderr)


def test_callers_are_told_apart_by_the_users_lines(build, run_and_report):
    source = """#include <memory>
extern "C" int cuInit(unsigned), cuGraphCreate(void**, unsigned);
struct Graph { Graph() { cuGraphCreate(&handle, 0); } void* handle; };
int main() {
  cuInit(0);
  for (int i = 0; i < 9; ++i) std::make_unique<Graph>();
  for (int i = 0; i < 5; ++i) std::make_shared<Graph>();
}"""
    assert re.search(
        r"5 of them from main \S*app.cc:7", run_and_report([build("-g", "-O0", source=source)]).stderr
    )


def test_without_debug_info_functions_are_named_and_the_remedy_given(build, run_and_report):
    outcome = run_and_report([build()])
    assert places(outcome.process)[:2] == [("Start()", None, False), ("main", None, False)]
    assert "compile with -g" in outcome.stderr


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_binary_gives_offsets_and_a_warning(build_id, build, product, tmp_path):
    ledgers = product.record([build("-g", f"-Wl,--build-id={build_id}")], tmp_path)
    assert places(product.report(ledgers)[0]) == LINES
    build("-g", f"-Wl,--build-id={build_id}", source="\n" + SOURCE)
    assert_offsets_only(product.report(ledgers)[0], "since the run")


def test_ids_survive_another_run_and_fingerprints_a_rebuild(build, product, tmp_path):
    def site(name, app):
        (tmp_path / name).mkdir()
        return product.run([app], tmp_path / name).process["sites"][0]

    first, second = site("first", build("-g")), site("second", tmp_path / "app")
    rebuilt = site("rebuilt", build("-g", "-O0", source="int padding() { return 1; }\n" + SOURCE))
    assert first["id"] == second["id"] != rebuilt["id"]
    assert first["fingerprint"] == rebuilt["fingerprint"]


@pytest.mark.parametrize("place", ["beside", ".debug", "named", "by-build-id"])
def test_separate_debug_file(place, build, run_and_report, product, tmp_path):
    app = build("-g", "-Wl,--build-id=0xabcdef12")
    debug = {
        "beside": tmp_path / "symbols.dbg",
        ".debug": tmp_path / ".debug/symbols.dbg",
        "named": tmp_path / "far/app.debug",
        "by-build-id": tmp_path / "far/.build-id/ab/cdef12.debug",
    }[place]
    debug.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", app, debug], check=True)
    link = [f"--add-gnu-debuglink={debug}"] if debug.suffix == ".dbg" else []
    subprocess.run(["objcopy", "--strip-all", *link, app], check=True)
    options = [] if link else ["--debug-dir", tmp_path / "far"]
    assert places(product.report(*options, run_and_report([app]).ledgers)[0]) == LINES


def test_another_machines_ledger_reads_through_its_sysroot(build, product, tmp_path):
    app = build("-g")
    ledgers = product.record([app], tmp_path)
    os.renames(app, tmp_path / "sysroot" / app.relative_to("/"))
    assert_offsets_only(product.report(ledgers)[0], "cannot be found")
    assert places(product.report("--sysroot", tmp_path / "sysroot", ledgers)[0]) == LINES
