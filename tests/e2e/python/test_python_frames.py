"""Python frames in stacks, on each version of the interpreter, with ctypes on the simulated driver."""

import ctypes
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness.paths import FIXTURES
from harness.pythons import FREE_THREADED, SUPPORTED, find_python

PROGRAMS = FIXTURES / "python"
PRELUDE = "from traced_cuda import *\n"


def require(version):
    python = sys.executable if version == "own" else find_python(version)
    remedy = "install python3-dbg" if version == "3-dbg" else "run scripts/pythons.sh"
    return python or pytest.skip(f"python{version} is missing: {remedy}")


@pytest.fixture(params=[*SUPPORTED, "own", "3-dbg"])
def python(request):
    return require(request.param)


@pytest.fixture(scope="module")
def native(product, tmp_path_factory):
    """Give the folder with extension.so and the embedding program."""
    folder = tmp_path_factory.mktemp("native")
    line = ["cc", "-g", "-pthread", "-Wl,--no-as-needed", product.sim / "libcuda.so.1", "-ldl"]
    subprocess.run(
        [*line, PROGRAMS / "extension.c", "-shared", "-fPIC", "-o", folder / "extension.so"], check=True
    )
    subprocess.run([*line, "-rdynamic", PROGRAMS / "embedding.c", "-o", folder / "embedding"], check=True)
    return folder


@pytest.fixture
def run(product, tmp_path):
    """Give a function that runs a script, or a text after PRELUDE, in a fresh folder."""

    def start(python, script, *options, folder="run", env=None):
        work = tmp_path / folder
        work.mkdir(exist_ok=True)
        if isinstance(script, str):
            (work / "script.py").write_text(PRELUDE + script)
            script = work / "script.py"
        shutil.copy(PROGRAMS / "traced_cuda.py", work)
        outcome = product.run([python, "-B", script], work, options=options, env=env)
        assert outcome.status == 0, outcome.stderr
        assert outcome.process["complete"]
        return outcome

    return start


def buffers(outcome):
    return [site for site in outcome.process["sites"] if site["kind"] == "device_memory"]


def python_frames(site):
    return tuple((f["function"], f["file"], f["line"]) for f in site["frames"] if f.get("python"))


def blamed(site):
    frame = site["frames"][site["blame"]]
    return frame["function"], Path(frame["file"]).name, frame["line"]


def assert_same_as_tracebacks(outcome):
    found = Counter()
    for site in buffers(outcome):
        found[python_frames(site)] += site["count"]
    assert found == Counter(tuple(map(tuple, json.loads(line))) for line in outcome.stdout.splitlines())
    assert len(found) == len(buffers(outcome)), "one Python stack is split over several sites"


def test_frames_are_those_of_the_interpreters_traceback(run, python):
    outcome = run(python, PROGRAMS / "tracebacks.py")
    assert_same_as_tracebacks(outcome)
    [site] = [site for site in buffers(outcome) if blamed(site)[0] == "compare"]
    modules = [f["function"] if f.get("python") else Path(f["module"] or "").name for f in site["frames"]]
    assert "libc.so.6" in modules[modules.index("compare") : modules.index("through_native_code")]
    assert not [name for name in modules if name.startswith(("python", "libpython"))]


def test_cached_stacks_are_those_of_the_interpreters_traceback(run, python):
    assert_same_as_tracebacks(run(python, PROGRAMS / "random_stacks.py", "--depth", "128"))


def test_deep_recursion_keeps_both_ends_and_few_sites(run, python):
    script = """sys.setrecursionlimit(20000)
def down(n):
    return down(n - 1) if n else alloc(out, 256)
def main():
    driver.cuCtxSetCurrent(context)
    for n in (10000, 9000, 500):
        down(n)
import threading
threading.stack_size(256 << 20)
thread = threading.Thread(target=main)
thread.start()
"""
    [site] = buffers(run(python, script))
    names = [name for name, _, _ in python_frames(site)]
    kept = sum(not frame["inlined"] for frame in site["frames"])
    assert (site["count"], site["frames_cut"], kept) == (3, True, 128)
    assert (names[0], names[-5], names[-4]) == ("down", "down", "main")


def test_threads_without_python_and_calls_during_and_after_its_end(run, python, native):
    script = f"""import threading, time
extension = ctypes.CDLL({str(native / "extension.so")!r})
extension.TakeScratch()
extension.InOwnThread(context)
extension.AfterPython()
started = ctypes.c_int()
threading.Thread(target=extension.Churn, args=(context, ctypes.byref(started)), daemon=True).start()
while not started.value:
    time.sleep(0.001)
"""
    sites = [site for site in buffers(run(python, script)) if site["bytes"] == 4096]
    assert [blamed(site)[:2] for site in sites] == 3 * [("TakeScratch", "extension.c")]
    assert sorted([line for _, _, line in python_frames(site)] for site in sites) == [[], [], [4]]


def test_python_line_is_shown_below_a_deep_extension(run, native):
    outcome = run(sys.executable, f"ctypes.CDLL({str(native / 'extension.so')!r}).Nested(12)")
    assert "made in  TakeScratch" in outcome.stderr
    assert re.search(r"more frames\n +from +<module> +script.py:2\n", outcome.stderr), outcome.stderr


def shared_library_of(python):
    """Return its libpython and its prefix."""
    ask = "import sys, sysconfig as s; print(sys.base_prefix, s.get_config_var('LDVERSION'))"
    prefix, version = subprocess.check_output([python, "-c", ask], text=True).split()
    names = f"libpython{version}.so.1.0", f"*/libpython{version}.so.1.0"
    library = next((path for name in names for path in Path(prefix, "lib").glob(name)), None)
    if not library:
        pytest.skip(f"{python} has no libpython")
    return library, prefix


def test_interpreter_that_is_loaded_late_and_unloaded(product, python, native, tmp_path):
    library, prefix = shared_library_of(python)
    outcome = product.run([native / "embedding", library], tmp_path, env={"PYTHONHOME": prefix})
    assert outcome.status == 0, outcome.stderr
    found = sorted((site["bytes"], python_frames(site)) for site in buffers(outcome))
    assert found == [*3 * [(2, ())], (2000, (("job", "<string>", 3), ("<module>", "<string>", 4)))]


def test_call_while_the_interpreter_is_half_loaded(product, build_dir, python, native, tmp_path):
    if not hasattr(ctypes.CDLL(None), "_dl_find_object"):
        pytest.skip("needs glibc 2.35")
    library, prefix = shared_library_of(python)
    caller = build_dir / "programs/libcalls_in_resolver.so"
    link = ["cc", "-shared", "-Wl,--no-as-needed", library, caller, "-o", tmp_path / "plugin.so"]
    subprocess.run([*link, f"-Wl,-rpath,{library.parent}:{caller.parent}"], check=True)
    outcome = product.run(
        [native / "embedding", tmp_path / "plugin.so"], tmp_path, env={"PYTHONHOME": prefix}
    )
    assert outcome.status == 0, outcome.stderr
    found = {site["bytes"]: python_frames(site) for site in buffers(outcome)}
    assert found == {2: (), 6: (), 2000: (("job", "<string>", 3), ("<module>", "<string>", 4))}


def test_sub_interpreter(run, python):
    script = """import _testcapi
code = "import sys; sys.path.append('.')\\nfrom traced_cuda import *\\ndef job():\\n alloc(out, 256)\\njob()"
assert _testcapi.run_in_subinterp(code) == 0
"""
    if subprocess.run([python, "-c", "import _testcapi"], capture_output=True, check=False).returncode:
        pytest.skip(f"{python} has no _testcapi")
    [site] = buffers(run(python, script))
    # Before 3.12 a thread's state stays that of the main interpreter.
    assert blamed(site) in [("job", "<string>", 4), ("<module>", "script.py", 4)]


def test_greenlets(run):
    pytest.importorskip("greenlet")
    script = """from greenlet import greenlet, getcurrent
def job():
    for _ in range(3):
        alloc(out, traced_size())
        getcurrent().parent.switch()
def other_job():
    job()
jobs = greenlet(job), greenlet(other_job)
for each in 3 * jobs:
    each.switch()
"""
    assert_same_as_tracebacks(run(sys.executable, script))


def test_free_threaded_interpreter_gives_native_frames_and_a_note(run):
    outcome = run(require(FREE_THREADED), "alloc(out, 256)")
    [site] = buffers(outcome)
    assert python_frames(site) == ()
    assert len(site["frames"]) > 5
    assert "free-threaded Python 3.14" in outcome.stderr


def test_id_survives_a_move_and_fingerprint_an_edit(run):
    script = "def load():\n    alloc(out, 1)\ndef save():\n    alloc(out, 2)\nload()\nsave()\n"
    first, moved, edited = (
        sorted(buffers(run(sys.executable, text, folder=folder)), key=lambda site: site["bytes"])
        for folder, text in (("first", script), ("moved", script), ("edited", "\n\n" + script))
    )
    assert [site["id"] for site in first] == [site["id"] for site in moved]
    assert len({site["id"] for site in first + edited}) == 4
    assert [site["fingerprint"] for site in first] == [site["fingerprint"] for site in edited]
    assert first[0]["fingerprint"] != first[1]["fingerprint"]


def test_ledger_of_a_steady_program_does_not_grow(run):
    script = """for _ in range({}):
    exec("alloc(out, 256); driver.cuMemFree_v2(out._obj)")
"""
    few, many = (
        run(sys.executable, script.format(count), "--no-history", folder=str(count)) for count in (9, 20000)
    )
    blocks = [next(o.ledgers.glob("*.ledger")).read_bytes().count(b"frames\0") for o in (few, many)]
    assert blocks[0] == blocks[1] > 0


@pytest.fixture
def package(tmp_path):
    """Give the variables with which the package `engine` can be imported."""
    folder = tmp_path / "lib" / "site-packages"
    (folder / "engine").mkdir(parents=True)
    text = "def take():\n    alloc(out, 256)\ndef call(job):\n    job()\n"
    (folder / "engine" / "__init__.py").write_text(PRELUDE + text)
    return {"PYTHONPATH": str(folder)}


def test_report_blames_the_users_line_and_folds_packages(run, package, product):
    script = "import engine\ndef job():\n    engine.take()\nengine.call(job)\n"
    outcome = run(sys.executable, script, env=package)
    assert [blamed(site) for site in buffers(outcome)] == [("job", "script.py", 4)]
    for text in (
        "made in  job",
        "script.py:4",
        "in engine, __init__.py:",
        "1 frame in engine",
    ):
        assert text in outcome.stderr
    assert "No debug info" not in outcome.stderr

    rules = outcome.ledgers / "rules"
    generated = product.cli("report", "--gen-suppressions", outcome.ledgers).stdout
    assert "^job$" in generated
    for text, status in [
        ("leak:^take$", "suppressed"),
        ("leak:/engine/", "suppressed"),
        ("leak:@script.py", "suppressed"),
        (generated, "suppressed"),
        ("leak:@^take$", "unreleased"),
    ]:
        rules.write_text(text)
        [process] = product.report("--suppressions", rules, "--kind=device_memory", outcome.ledgers)
        assert [site["status"] for site in process["sites"]] == [status], text


def test_installed_program_is_blamed_in_its_package(run, package, tmp_path):
    launcher = tmp_path / "bin" / "engine"
    launcher.parent.mkdir()
    launcher.write_text("import sys\nsys.path.append('.')\nimport engine\nengine.take()\n")
    assert [blamed(site) for site in buffers(run(sys.executable, launcher, env=package))] == [
        ("take", "__init__.py", 3)
    ]


def test_ipython_cells(run):
    pytest.importorskip("IPython")
    script = """from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in ("from traced_cuda import *", "def job():\\n    alloc(out, 256)", "a = 1\\nb = 2\\njob()"):
    shell.run_cell(cell, store_history=True).raise_error()
"""
    outcome = run(sys.executable, script, env={"IPYTHONDIR": "./ipython"})
    [site] = buffers(outcome)
    assert [frame["cell"] for frame in site["frames"] if "cell" in frame] == ["cell In[2]", "cell In[3]"]
    assert "cell In[2], line 2" in outcome.stderr
    assert "cell In[3], line 3" in outcome.stderr


def test_no_caching_sets_the_frameworks_variables(product, tmp_path):
    variable = "PYTORCH_NO_CUDA_MEMORY_CACHING=1"
    assert variable in product.run(["env"], tmp_path, options=["--no-caching"]).stdout.splitlines()
    assert variable in product.cli("env", "--no-caching").stdout.splitlines()
    assert variable not in product.cli("env").stdout


def test_held_rules_can_be_read(product):
    done = product.cli("report", "--held-rules")
    assert done.returncode == 0
    for text in ("PyTorch allocator (a cache)", "/libc10_cuda", "cuBLAS", "/cupy_backends/"):
        assert text in done.stdout
