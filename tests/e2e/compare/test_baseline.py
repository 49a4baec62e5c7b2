"""With --baseline, only what is new or larger is a finding."""

import json
import re
import subprocess

import pytest

from harness.product import PYTHON

SCRIPT = """import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, int(sys.argv[1]))
def work(allocate, pointer):
{}
work(cuda.cuMemAlloc_v2, ctypes.byref(ctypes.c_uint64()))
"""
OLD = ["allocate(pointer, 100)", "allocate(pointer, 200)", "cuda.cuMemFree_v2(5)"]


@pytest.fixture
def compare(sandbox):
    def record(name, lines, device=0, ranks=1):
        script = sandbox.root / "script.py"
        script.write_text(SCRIPT.format("\n".join(f"    {line}" for line in lines)))
        for _ in range(ranks):
            env = {"CUDALEDGER_OUTPUT": str(sandbox.root / name), "CUDALEDGER_RUN_ID": name}
            assert sandbox.run(*PYTHON, script, str(device), env=env).returncode == 0
        return sandbox.root / name

    baseline = sandbox.root / "old.json"
    sandbox.product.cli("report", "--format", "json", "-o", baseline, record("old", OLD, ranks=2))

    def compare(lines, *options, **how):
        ledgers = record("new", lines, **how)
        return sandbox.product.cli(
            "report", "--baseline", baseline, "--error-exitcode", "9", *options, ledgers
        )

    return compare


@pytest.mark.parametrize("lines", [OLD, ["pass", *OLD], OLD[1:], ["allocate(pointer, 50)", *OLD[1:]]])
def test_same_moved_or_smaller_passes(compare, lines):
    done = compare(lines, device=1, ranks=3)
    assert done.returncode == 0, done.stdout
    assert "SUMMARY: nothing new or larger" in done.stdout
    assert "UNRELEASED" not in done.stdout


def test_new_line_among_old_ones_is_the_only_finding(compare):
    done = compare(["allocate(pointer, 7)", *OLD])
    assert done.returncode == 9
    assert "1 device buffer, 7 B" in done.stdout
    assert "New since the baseline." in done.stdout
    assert "SUMMARY: 1 new or larger finding, 4 sites known from the baseline" in done.stdout


@pytest.mark.parametrize("line", ["allocate(pointer, 101)", "for _ in 'ab': allocate(pointer, 50)"])
def test_larger_fails(compare, line):
    done = compare([line, *OLD[1:]])
    assert done.returncode == 9
    assert "Worse than in the baseline, which has 1 (100 B)." in done.stdout


def test_more_misuse_fails(compare):
    assert compare([*OLD, OLD[-1]]).returncode == 9


def test_its_json_is_the_next_baseline(compare, sandbox):
    lines = ["allocate(pointer, 7)", *OLD]
    text = compare(lines, "--format", "json").stdout
    (process,) = json.loads(text)["processes"]
    assert sorted(item["baseline"] for item in process["sites"] + process["errors"]) == ["known"] * 4 + [
        "new"
    ]
    (sandbox.root / "old.json").write_text("\ufeff" + text.replace("\n", "\r\n"))
    assert compare(lines).returncode == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1"),
        (b"cudaledger: ./app exited", "line 1"),
        (b"[]", "no report"),
        (b'{"schema": 2, "processes": []}', "schema"),
        (b'{"schema": 1, "processes": [{"omitted_findings": 2}]}', "--top"),
        (b'{"schema": 1, "processes": [{}]}', "sites"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_baseline_stops_the_run_before_it_starts(product, tmp_path, content, cause):
    (tmp_path / "old.json").write_bytes(content)
    done = product.cli("run", "--baseline", tmp_path / "old.json", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "old.json: not a baseline" in done.stderr
    assert cause in done.stderr


FIRST, SECOND = "cuMemAlloc_v2(&first, 4096);", "cuMemAlloc_v2(&second, 4096);"
FREE_FIRST, FREE_SECOND = "cuMemFree_v2(first);", "cuMemFree_v2(second);"
WORK = """#include <stddef.h>
int cuInit(unsigned), cuCtxCreate_v2(void**, unsigned, int);
int cuMemAlloc_v2(void**, size_t), cuMemFree_v2(void*);
void *first, *second, *context;
void Wrapped(void** made) { cuMemAlloc_v2(made, 4096); }
void Work(int which) {
%s
}
int main(int count, char** arguments) {
  cuInit(0), cuCtxCreate_v2(&context, 0, 0);
  Work(count);
}
"""
OTHER = ["cuInit(0);", "cuInit(0 + 0);"]
SWAPS = {
    "one freed, another added": ([FIRST], [FIRST, FREE_FIRST, SECOND]),
    "the free moved": ([FIRST, SECOND, FREE_SECOND], [FIRST, FREE_FIRST, SECOND]),
    "a smaller one in its place": ([FIRST, *OTHER], ["cuMemAlloc_v2(&second, 64);", *OTHER]),
    "one removed, another added": ([FIRST, *OTHER], [*OTHER, SECOND]),
    "through a wrapper": (["Wrapped(&first);"], ["Wrapped(&first);", FREE_FIRST, "Wrapped(&second);"]),
    "misuse": (["cuMemFree_v2(&first);", *OTHER], [*OTHER, "cuMemFree_v2(&second);"]),
}
CANNOT_TELL = "the baseline cannot tell"


@pytest.fixture
def rebuild(sandbox):
    """Give a function that builds and runs WORK. Its first run is the baseline of the later ones."""
    baseline = sandbox.root / "old.json"

    def run(lines, *arguments, above="", flags=("-g",), hashes=True):
        (sandbox.root / "app.c").write_text(above + WORK % "\n".join(lines))
        line = ["cc", *flags, "-Wl,--build-id", "app.c", "-o", "app", sandbox.product.sim / "libcuda.so.1"]
        subprocess.run(line, cwd=sandbox.root, check=True)
        command = ["--", sandbox.root / "app", *arguments]
        if baseline.exists():
            options = ["-o", sandbox.root / "new", "--baseline", baseline, "--error-exitcode", "9"]
            return sandbox.product.cli("run", *options, *command)
        done = sandbox.product.cli("run", "-o", sandbox.root / "old", "--format", "json", *command)
        # Earlier versions wrote no hashes, and none are written where the source cannot be read.
        baseline.write_text(done.stderr if hashes else re.sub(r',\n"line_hashes":.*]', "", done.stderr))
        return done

    return run


@pytest.mark.parametrize("swap", SWAPS)
def test_new_leak_in_place_of_a_fixed_one_fails(rebuild, swap):
    old, new = SWAPS[swap]
    rebuild(old)
    assert rebuild(new).returncode == 9
    assert rebuild(new, above="\n\n").returncode == 9
    moved = rebuild(["int unrelated = 1;", *old], above="int More(void) { return 1; }\n\n")
    assert moved.returncode == 0, moved.stderr
    assert "Warning" not in moved.stderr


@pytest.mark.parametrize("swap", SWAPS)
def test_without_hashes_it_fails_or_is_warned_of(rebuild, swap):
    old, new = SWAPS[swap]
    rebuild(old, hashes=False)
    done = rebuild(new)
    if swap in ("one freed, another added", "the free moved", "through a wrapper"):
        assert done.returncode == 9
    assert done.returncode == 9 or (CANNOT_TELL in done.stderr and "may be new" in done.stderr)
    assert rebuild(old, above="\n\n").returncode == 0
    same = rebuild(old)
    assert same.returncode == 0
    assert "Warning" not in same.stderr


@pytest.mark.parametrize("flags", [["-g"], []])
def test_another_branch_of_the_same_build_fails(rebuild, flags):
    lines = [f"if (which == 1) {FIRST}", f"if (which == 2) {FIRST}"]
    rebuild(lines, flags=flags, hashes=False)
    assert rebuild(lines, "other", flags=flags).returncode == 9
    assert rebuild(lines, flags=flags, above="int More(void) { return 1; }\n").returncode == 0


def test_old_baseline_survives_a_freed_call_moving_onto_the_leaks_line(rebuild):
    lines = [FIRST, FREE_FIRST, SECOND]
    rebuild(lines, hashes=False)
    assert rebuild(lines, above="\n\n").returncode == 0


def test_edited_line_passes_with_a_warning(rebuild):
    rebuild([FIRST])
    done = rebuild([SECOND])
    assert done.returncode == 0
    assert f"{CANNOT_TELL} whether cuMemAlloc in Work (app.c:7)" in done.stderr


@pytest.mark.parametrize("swap", [name for name in SWAPS if name != "misuse"])
def test_diff_shows_it_or_warns(rebuild, sandbox, swap):
    for lines in SWAPS[swap]:
        rebuild(lines)
    done = sandbox.product.cli("diff", "--error-exitcode", "9", sandbox.root / "old", sandbox.root / "new")
    if swap in ("one freed, another added", "the free moved", "through a wrapper"):
        assert done.returncode == 9
    assert done.returncode == 9 or "a new leak could stand in place" in done.stdout


def blocks(first, second):
    one = ["if (which) {", "int a = 1;", *first, "a++;", "}"]
    return [*one, "{", "int b = 2;", "b++;", *second, "}"]


@pytest.mark.parametrize("fix", [[f"{FIRST} {FREE_FIRST}"], [], [SECOND, FREE_SECOND]])
def test_same_text_in_another_block_is_new(rebuild, sandbox, fix):
    rebuild(blocks([FIRST], []))
    rules = sandbox.root / "rules"
    rules.write_text(sandbox.product.cli("report", "--gen-suppressions", sandbox.root / "old").stdout)
    assert rebuild(blocks(fix, [FIRST]), above="\n").returncode == 9
    options = ["--suppressions", rules, "--error-exitcode", "9"]
    assert sandbox.product.cli("report", *options, sandbox.root / "new").returncode == 9


def test_lines_added_around_a_leak_leave_it_known(rebuild):
    rebuild(blocks([FIRST], []))
    added = [f"a += {number};" for number in range(40)]
    done = rebuild(blocks([*added, FIRST, *added[:3]], []))
    assert done.returncode == 0
    assert "Warning" not in done.stderr


def test_leaks_that_changed_places_are_known(rebuild):
    lines = [FIRST, "cuMemAlloc_v2(&second, 64);"]
    rebuild(blocks(lines, []))
    assert rebuild(blocks(lines[::-1], [])).returncode == 0


GLOBALS = """extern "C" int cudaMalloc(void**, unsigned long);
struct Pool { void* data; Pool() { cudaMalloc(&data, 64); } };
static Pool pool;
int main() {}
"""


def test_leak_in_a_global_stays_known_after_unrelated_edits(product, tmp_path):
    def run(source, *options):
        (tmp_path / "app.cc").write_text(source)
        line = ["c++", "-g", "app.cc", "-o", "app", product.sim / "libcudart_static.a", "-pthread", "-ldl"]
        subprocess.run(line, cwd=tmp_path, check=True)
        return product.cli("run", "-o", tmp_path / "ledgers", *options, "--", tmp_path / "app")

    run(GLOBALS, "--format", "json", "--report-file", tmp_path / "old.json")
    (tmp_path / "rules").write_text(product.cli("report", "--gen-suppressions", tmp_path / "ledgers").stdout)
    for more, status in (("", 0), ("static Pool other;\n", 9)):
        source = f"int First() {{ return 1; }}\n{GLOBALS}{more}int Last() {{ return 2; }}\n"
        for option, name in (("--baseline", "old.json"), ("--suppressions", "rules")):
            done = run(source, option, tmp_path / name, "--error-exitcode", "9")
            assert done.returncode == status, done.stderr
