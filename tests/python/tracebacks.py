"""Allocates from every kind of Python frame."""

import asyncio
import atexit
import contextlib
import ctypes
import sys
import threading

from witness import alloc, alloc_with_gil, out, seen


def two_lines():
    alloc(out, seen())
    alloc(out, seen())
    alloc_with_gil(out, seen())


def inner():
    yield alloc(out, seen())
    try:
        yield
    except KeyError:
        yield alloc(out, seen())


def outer():
    yield from inner()


async def request():
    await asyncio.sleep(0)
    alloc(out, seen())


async def serve():
    await asyncio.gather(request(), request())
    await request()


@contextlib.contextmanager
def scope():
    yield
    alloc(out, seen())


class Thing:
    made = alloc(out, seen())

    def __init__(self):
        alloc(out, seen())

    @property
    def value(self):
        return [alloc(out, seen()) for _ in range(2)]

    def __del__(self, alloc=alloc, out=out, seen=seen):
        alloc(out, seen())


def compare(a, b):
    alloc(out, seen())
    return 0


def through_native_code():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


class Name(str):
    pass


def odd_code():
    for name in ("café", "日本語", "𠀀x"):
        exec(compile(f"def {name}(): alloc(out, seen())\n{name}()", f"/{name}/a\nb.py", "exec"), globals())
    exec(compile("alloc(out, seen())", "x", "exec").replace(co_filename=Name("/subclass.py")))
    # Long jumps in the line table, forwards and back.
    exec("x = 1\n" * 300 + "\n" * 70000 + "alloc(out, seen())")
    exec("for i in range(2):\n alloc(out, seen())" + "\n" * 200 + " x = (i,\n" + "i,\n" * 200 + ")")
    # Each is freed before the next is made, which then takes its address.
    for i in range(20):
        exec(compile("alloc(out, seen())", f"/made{i % 5}.py", "exec"))
    for i in range(20):
        exec("x = 1\n" + "\n" * (i % 5) + "alloc(out, seen())")


# Often enough for the interpreter to specialise its instructions.
for _ in range(80):
    two_lines()
    assert Thing().value
generator = outer()
next(generator), next(generator), generator.throw(KeyError())
asyncio.run(serve())
with scope():
    sorted([1], key=lambda _: alloc(out, seen()))
through_native_code()
odd_code()
for _ in range(3):
    thread = threading.Thread(target=two_lines)
    thread.start()
    thread.join()
sys.settrace(lambda *_: None)
two_lines()
sys.settrace(None)
atexit.register(two_lines)
left_for_finalisation = Thing()
