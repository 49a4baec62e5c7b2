"""Which Python variable holds a framework's blocks, with the frameworks' stand-ins."""

import json
import random
import sys
import time

import pytest

from harness.paths import FIXTURES, ROOT
from harness.product import run_concurrently
from harness.running import running

PRELUDE = """import ctypes, functools, gc, os, sys, threading, time, nvidia.stand_ins as stand_ins
from nvidia.lookalikes import *
MIB, pool = 1 << 20, stand_ins.load(sys.argv[1])
def steps(count=130): return (time.sleep(0.03) or step for step in range(count))
def tensor(size=MIB, node=None): return TensorBase(pool.make(MIB), size, node)
class Box: pass
class Slow:
    def __init__(self, after=[]): self.after = after
    def __del__(self, sleep=time.sleep): self.after.clear(); sleep(3)
"""
# By a pool and a name: a script, the path that must come first, and what the text must say.
LEAKS = {
    "pytorch sessions": (
        "server = Box(); server.sessions = {}\n"
        "for step in steps():\n"
        "    server.sessions[f'secret{step}'] = session = Box()\n"
        "    session.keys = tensor()\n",
        "server.sessions[*].keys",
        "held by  server.sessions[*].keys  a dict with 130 entries, script.py",
    ),
    "pytorch graph": (
        "total = tensor()\n"
        "for _ in steps():\n"
        "    total = TensorBase(total.block, MIB, MulBackward0(total.grad_fn, tensor()))\n",
        "total -> autograd graph",
        ".detach() or .item()",
    ),
    "pytorch views": ("rows = []\nfor _ in steps(): rows.append(tensor(4))\n", "rows[*]", ".clone()"),
    "pytorch exceptions": (
        "failures = []\n"
        "def attempt():\n    activations = tensor()\n    raise ValueError\n"
        "for _ in steps():\n    try: attempt()\n    except ValueError as error: failures.append(error)\n",
        "failures[*].__traceback__ -> attempt() -> activations",
        "An exception keeps the variables",
    ),
    "pytorch cache": (
        "@functools.lru_cache(1000)\ndef embed(key): return tensor()\nfor step in steps(): embed(step)\n",
        "embed -> cache[*]",
        "a functools cache with 130 entries",
    ),
    "pytorch hooks": (
        "model = Box(); model._forward_hooks = {}\n"
        "for step in steps(): model._forward_hooks[step] = lambda kept=tensor(): kept\n",
        "model._forward_hooks[*].__defaults__[*]",
        "remove()",
    ),
    "pytorch chain": (
        "head = None\nfor _ in steps():\n"
        "    link = Box(); link.next, link.data, head = head, tensor(), link\n",
        "head.next ... .data",
        "Remove them from there",
    ),
    "pytorch cycle": (
        "gc.disable()\nfor _ in steps():\n    box = Box(); box.me, box.data = box, tensor()\n",
        "garbage cycle -> <Box>.data",
        "gc.collect()",
    ),
    "pytorch compiled": ("for _ in steps(): hide(tensor())\n", "nothing in Python", "Compiled code has them"),
    "pytorch raw": (
        "for _ in steps(): hide(pool.make(MIB))\n",
        "nothing in Python",
        "Compiled code has them",
    ),
    "pytorch library": (
        "stand_ins.registry = []\nfor _ in steps(): stand_ins.registry.append(tensor())\n",
        "nvidia.stand_ins.registry[*]",
        ", stand_ins.py",
    ),
    "pytorch own-name": (
        "stand_ins.registry = []; app = Box(); app.state = Box(); app.state.kept = stand_ins.registry\n"
        "for _ in steps(): stand_ins.registry.append(tensor())\n",
        "app.state.kept[*]",
        "a list with 130 entries",
    ),
    "pytorch crashed": (
        "def main():\n    kept = []\n    for _ in steps(): kept.append(tensor())\n"
        "    raise KeyboardInterrupt\nmain()\n",
        "main() -> kept[*]",
        "held by  main() -> kept[*]",
    ),
    "pytorch full": (
        "pool.library.SetLimit(120 * MIB)\n"
        "def main():\n    kept = []\n"
        "    try:\n        for _ in steps(): kept.append(tensor())\n"
        "    finally: os.kill(os.getpid(), 9)\n"
        "main()\n",
        "main() -> kept[*]",
        "held by  main() -> kept[*]",
    ),
    "pytorch slow-exit": (
        "kept = [tensor() for _ in steps()]\nslow = Slow()\n",
        "kept[*]",
        "GROWING",
    ),
    "pytorch slow-exit-after-release": (
        "stand_ins.slow = Slow(after=(kept := []))\nfor _ in steps(): kept.append(tensor())\n",
        "kept[*]",
        "GROWING",
    ),
    "cupy list": ("kept = []\nfor _ in steps(): kept.append(pool.make(MIB))\n", "kept[*]", "a list with 130"),
    "xla list": (
        "kept = []\nfor _ in steps(): kept.append(ArrayImpl(pool, pool.make(MIB)))\n",
        "kept[*]",
        "a list with 130",
    ),
}
# The search must neither run these, nor be stopped by them.
HOSTILE = """class Touchy(type):
    def __getattribute__(cls, name): return touch()
    __hash__ = __eq__ = lambda *_: touch()
class Odd(metaclass=Touchy):
    __getattribute__ = __len__ = __repr__ = __eq__ = __hash__ = __bool__ = lambda *_: touch()
    def __init__(self, kept): object.__setattr__(self, "kept", kept)
def touch(): os.write(1, b"touched\\n"); raise SystemExit(3)
os.register_at_fork(before=touch, after_in_child=touch)
odd, lock, ending = Odd([tensor() for _ in range(10)]), threading.Lock(), False
def churn():
    while not ending:
        with lock: scratch = {number: [tensor(), str(number)] for number in range(20)}
        assert len(scratch) == 20
threads = [threading.Thread(target=churn) for _ in range(3)]
for thread in threads: thread.start()
print("ready", flush=True); sys.stdin.read(); ending = True
for thread in threads: thread.join()
print("whole")
"""


def command_for(work, pool, script):
    work.mkdir(exist_ok=True)
    (work / "script.py").write_text(PRELUDE + script)
    return [sys.executable, "-B", "script.py", pool]


def environment(product):
    packages = product.sim / "site-packages"
    folders = [packages, FIXTURES / "caches/site-packages", ROOT / "python"]
    return {"PYTHONPATH": ":".join(map(str, folders)), "CUDASIM_PACKAGES": str(packages)}


@pytest.fixture(scope="module")
def leaks(product, tmp_path_factory):
    folder = tmp_path_factory.mktemp("holders")

    def start(name):
        command = command_for(folder / name, name.split()[0], LEAKS[name][0])
        return product.run(command, folder / name, env=environment(product))

    return run_concurrently(start, LEAKS)


@pytest.mark.parametrize("name", LEAKS)
def test_holder_is_named(leaks, name):
    _, path, text = LEAKS[name]
    outcome = leaks[name]
    (site,) = [site for site in outcome.process["sites"] if site["kind"] == "pool_block" and site["growing"]]
    assert [holder["path"] for holder in site["holders"]][:1] == [path], outcome.stderr
    assert site["holders"][0]["count"] > 110
    assert text in outcome.stderr
    assert b"secret" not in next(outcome.ledgers.glob("*.ledger")).read_bytes()


def test_nothing_is_said_of_a_framework_whose_arrays_are_not_known(product, tmp_path):
    script = "del TensorBase.untyped_storage\nkept = [tensor() for _ in steps()]\n"
    process = product.run(
        command_for(tmp_path, "pytorch", script), tmp_path, env=environment(product)
    ).process
    assert process["holder_search"]["python"]
    assert [site["holders"] for site in process["sites"] if site["kind"] == "pool_block"] == [[]]


def test_clean_script_is_not_searched(product, tmp_path):
    command = command_for(
        tmp_path, "pytorch", "weights = [tensor() for _ in range(9)]\nfor _ in steps(40): tensor()\n"
    )
    assert product.run(command, tmp_path, env=environment(product)).process["holder_search"] is None


@pytest.mark.parametrize(
    ("getter", "problem"),
    [
        ("ctypes.string_at(8)", "crashed"),
        ("threading.Event().wait()", "waited for a lock"),
        ("stand_ins.cuda.cuCtxSynchronize()", "crashed"),
    ],
)
def test_failure_of_the_search_costs_only_the_answer(product, tmp_path, getter, problem):
    script = f"kept = tensor()\nStorage.data_ptr = lambda self: {getter}\nprint('whole')\n"
    outcome = product.run(
        command_for(tmp_path, "pytorch", script), tmp_path, options=["--holders"], env=environment(product)
    )
    assert (outcome.status, outcome.stdout) == (0, "whole\n")
    assert problem in outcome.process["holder_search"]["python_problem"]
    assert "Python's variables could not be searched" in outcome.stderr


def test_requests_at_random_moments_do_no_harm(product, tmp_path):
    rng = random.Random(2)
    with running(
        product, command_for(tmp_path, "pytorch", HOSTILE), tmp_path, env=environment(product)
    ) as program:
        for _ in range(25):
            time.sleep(rng.random() / 100)
            done = product.cli("holders", "--format", "json", str(program.pid))
            assert done.returncode == 0, done.stderr
            (process,) = json.loads(done.stdout)["processes"]
            assert process["holder_search"]["python_problem"] is None
            assert ("odd.kept[*]", 10) in [
                (each["path"], each["count"]) for site in process["sites"] for each in site["holders"]
            ]
    assert (program.status, program.stdout) == (0, "whole\n"), program.stderr


def test_a_holder_of_two_lines_is_explained_once(product, tmp_path):
    script = "kept = []\nfor _ in steps():\n    kept.append(tensor())\n"
    script += "    kept.append(TensorBase(pool.make(MIB), MIB, None))\n"
    text = product.run(command_for(tmp_path, "pytorch", script), tmp_path, env=environment(product)).stderr
    assert (text.count("GROWING"), text.count("held by  kept[*]"), text.count("(as above)")) == (2, 2, 1), (
        text
    )
    assert text.count("Remove them") == text.count("is full in") == 1


def test_holders_also_names_those_of_findings_that_are_shown_briefly(product, tmp_path):
    names = [f"list_{number}" for number in range(6)]
    script = "".join(f"{name} = []\n" for name in names) + "for _ in steps():\n"
    script += "".join(f"    {name}.append(TensorBase(pool.make(MIB), MIB, None))\n" for name in names)
    command = command_for(tmp_path, "pytorch", script + 'print("ready", flush=True); sys.stdin.read()\n')
    with running(product, command, tmp_path, env=environment(product)) as program:
        text = product.cli("holders", str(program.pid)).stdout
    assert [text.count(f"{name}[*]") for name in names] == [1] * len(names), text
