"""Generated rules hide one call path, rules take callers and lines, and too broad a rule is warned of."""

import json
import shutil
import subprocess

import pytest

from harness.product import PYTHON

PROGRAM = """#include <cstddef>
#include <cstring>
extern "C" int cudaMalloc(void**, size_t), cudaFree(void*);
template <class T> struct DeviceBuffer {
  explicit DeviceBuffer(size_t n) { cudaMalloc(&data, n * sizeof(T)); }
  void* data;
};
void Load(const char* steps) {
  if (strchr(steps, 'a')) DeviceBuffer<char> first(100);
  if (strchr(steps, 'b')) DeviceBuffer<char> second(200);
}
void Save(const char* steps) {
  if (strchr(steps, 'c')) DeviceBuffer<char> third(300);
  if (strchr(steps, 'd')) Load("a");
}
int main(int, char** arguments) {
  cudaFree(nullptr);
  Load(arguments[1]);
  Save(arguments[1]);
}
"""
SCRIPT = """import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)
def allocate(size):
    cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), size)
def load(steps):
    if "a" in steps: allocate(100)
    if "b" in steps: allocate(200)
load(sys.argv[1])
if "c" in sys.argv[1]: allocate(300)
if "d" in sys.argv[1]: load("a")
"""
BUILDS = {
    "lines": ["-g"],
    "inlined": ["-g", "-O2", "-fno-optimize-sibling-calls"],
    "names": [],
    "stripped": ["-s"],
}


def build(product, folder, flags, source=PROGRAM, runtime="libcudart_static.a"):
    if product.emulator or not product.sim:
        pytest.skip("needs the simulated driver and no emulator")
    (folder / "app.cc").write_text(source)
    line = ["c++", *flags, "-Wl,--build-id", "app.cc", "-o", "app", min(product.sim.glob(runtime))]
    subprocess.run([*line, "-pthread", "-ldl"], cwd=folder, check=True)
    return [folder / "app"]


def record(product, folder, command):
    shutil.rmtree(folder / "ledgers", ignore_errors=True)
    outcome = product.run(command, folder)
    assert outcome.status == 0, outcome.stderr
    return outcome.ledgers


def generate(product, ledgers):
    return product.cli("report", "--gen-suppressions", ledgers).stdout


def test_generating_rules_from_no_ledger_warns(product, tmp_path):
    done = product.cli("report", "--gen-suppressions", tmp_path)
    assert f"no ledger in {tmp_path}" in done.stderr
    assert "nothing to suppress" not in done.stdout


def shown(product, ledgers, rules):
    """Give the sizes of the buffers that the rules leave."""
    (path := ledgers.parent / "rules").write_text(rules)
    (process,) = product.report("--suppressions", path, "--kind=device_memory", ledgers)
    return sorted(site["bytes"] for site in process["sites"] if site["status"] == "unreleased")


@pytest.fixture(scope="module", params=["libcudart_static.a", "libcudart.so.*"])
def ledgers(request, product, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    return record(product, folder, [*build(product, folder, ["-g"], runtime=request.param), "abcd"])


@pytest.mark.parametrize("sort", [*BUILDS, "python"])
def test_generated_rule_hides_its_own_call_path_only(sort, product, tmp_path):
    def make(above):
        if sort != "python":
            return build(product, tmp_path, BUILDS[sort], above + PROGRAM)
        (tmp_path / "app.py").write_text(above + SCRIPT)
        return [*PYTHON, tmp_path / "app.py"]

    command = make("")
    rules = generate(product, record(product, tmp_path, [*command, "a"]))
    assert shown(product, record(product, tmp_path, [*command, "abcd"]), rules) == [100, 200, 300]
    # The second line of Load now has the number that the first had, or the reverse.
    if sort in ("lines", "python"):
        assert shown(product, record(product, tmp_path, [*make("\n"), "abcd"]), rules) == [100, 200, 300]
    if sort == "names":
        rebuilt = record(product, tmp_path, [*make("int More() { return 1; }\n"), "acd"])
        assert shown(product, rebuilt, rules) == [100, 300]


def test_generated_rule_follows_its_line_among_copies(product, tmp_path):
    def run(above, copies):
        (tmp_path / "app.py").write_text(above + SCRIPT + "".join(copies))
        return record(product, tmp_path, [*PYTHON, tmp_path / "app.py", ""])

    copy = "size = {}\npass\npass\nif size: allocate(size)\npass\npass\n"
    rules = generate(product, run("", [copy.format(0), copy.format(2), copy.format(0)]))
    assert shown(product, run("\n" * 6, [copy.format(size) for size in (1, 2, 3)]), rules) == [1, 3]


@pytest.mark.parametrize(("call", "warned"), [("allocate(5)", False), ("other = allocate(5000)", True)])
def test_rule_that_matches_by_an_edited_line_is_warned_of(call, warned, product, tmp_path):
    def run(text):
        (tmp_path / "app.py").write_text(text)
        return record(product, tmp_path, [*PYTHON, tmp_path / "app.py", ""])

    (tmp_path / "rules").write_text(generate(product, run(SCRIPT + "allocate(5)\n")))
    done = product.cli("report", "--suppressions", tmp_path / "rules", run(f"\n{SCRIPT}{call}\n"))
    assert "UNRELEASED  1 device" not in done.stdout
    assert ("by a line that has changed" in done.stdout) == warned


def test_generated_rule_tells_leaks_inside_a_library_without_lines_apart(product, tmp_path):
    build(product, tmp_path, ["-s", "-shared", "-fPIC"], PROGRAM)[0].rename(tmp_path / "libvendor.so")
    source = "void Save(const char*);\nint main(int, char** arguments) { Save(arguments[1]); }"
    command = build(product, tmp_path, ["-g", "-Wl,--no-as-needed", tmp_path / "libvendor.so"], source)
    rules = generate(product, record(product, tmp_path, [*command, "c"]))
    assert shown(product, record(product, tmp_path, [*command, "cd"]), rules) == [100]


def test_generated_rule_does_not_hide_a_further_caller(product, tmp_path):
    start = "import threading\ndef job():\n    cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)\n"
    calls = "    allocate(9)\nthreading.Thread(target=job).start()\nif sys.argv[1]: job()\n"
    (tmp_path / "app.py").write_text(SCRIPT + start + calls)
    rules = generate(product, record(product, tmp_path, [*PYTHON, tmp_path / "app.py", ""]))
    assert shown(product, record(product, tmp_path, [*PYTHON, tmp_path / "app.py", "x"]), rules) == [9]


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("device_memory:@^DeviceBuffer<char>::DeviceBuffer$", []),
        ("leak:app.cc:10", [100, 100, 300]),
        ("leak:app.cc:1", [100, 100, 200, 300]),
        ("leak:pp.cc:10", [100, 100, 200, 300]),
        ("leak:@app.cc:10", [100, 100, 200, 300]),
        ("leak:DeviceBuffer\n  from Save", [100, 100, 200]),
        ("leak:DeviceBuffer\n  from ...\n  from Save", [100, 200]),
        ("leak:DeviceBuffer\r\n\tFrom  Load at app.cc:9 # why\r\n\r\nfrom main", [100, 200, 300]),
        ("leak:Load\n  at app.cc:9", [200, 300]),
        ("leak:^cudaMalloc$\n  from DeviceBuffer\n  from app.cc:13", [100, 100, 200]),
        ("leak:Load\n  from Save\n  outermost", [100, 100, 200, 300]),
    ],
)
def test_written_rules(rule, left, ledgers, product):
    assert shown(product, ledgers, rule) == left


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# first\nfrom Load", "none before it"),
        ("leak:Load\nat app.cc", "FILE:LINE"),
        ("leak:Load\nfrom", "no pattern"),
        ("leak:Load\nfrom main at app.cc:0", "FILE:LINE"),
    ],
)
def test_bad_continuation_is_named(text, cause, product, tmp_path):
    (tmp_path / "rules").write_text(text)
    done = product.cli("run", "--suppressions", tmp_path / "rules", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "rules:2:" in done.stderr
    assert cause in done.stderr


def test_rule_that_matches_only_cuda_is_warned_of(ledgers, product, tmp_path):
    for pattern in ("libcudart", "libcuda", "cudaMalloc", "cuMemAlloc", "libc", "libc.so", "^_start$"):
        assert shown(product, ledgers, f"leak:{pattern}") == []
        text = product.cli("report", "--suppressions", ledgers.parent / "rules", ledgers).stdout
        assert f"Warning: the rule leak:{pattern} (" in text
        assert "SUMMARY: no verdict" in text
    for rule in (
        "leak:DeviceBuffer",
        "leak:*",
        "leak:/app$",
        "leak:cudaMalloc\nfrom DeviceBuffer",
        "event:cuda",
    ):
        (tmp_path / "rules").write_text(rule)
        done = product.cli("report", "--suppressions", tmp_path / "rules", ledgers)
        assert "warning" not in (done.stdout + done.stderr).lower(), rule


def test_the_warning_reaches_the_user_in_every_format(ledgers, product, tmp_path):
    warning = "hides your own leaks"
    (tmp_path / "rules").write_text("leak:cudaMalloc")
    options = ["--suppressions", tmp_path / "rules"]
    for name in ("text", "json", "html", "pprof", "folded", "trace", "junit", "prometheus"):
        done = product.cli("report", *options, "--format", name, "-o", tmp_path / name, ledgers)
        assert (done.returncode, done.stderr.count(warning)) == (0, 1), name
    assert warning in json.loads((tmp_path / "json").read_text())["processes"][0]["notes"][0]
    assert warning in product.cli("diff", *options, ledgers, ledgers).stdout
    assert warning in product.cli("diff", *options, "--format", "json", ledgers, ledgers).stderr
    assert warning in (tmp_path / "junit").read_text()
    assert warning in product.cli("watch", *options, "-n", "1", ledgers).stdout
    for more in ([], ["--quiet"], ["--format", "json"], ["--format", "junit", "--report-file", "report.xml"]):
        outcome = product.run([ledgers.parent / "app", "a"], tmp_path, options=[*options, *more])
        assert outcome.stderr.count(warning) == 1
