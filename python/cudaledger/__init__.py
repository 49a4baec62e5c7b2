"""cudaledger's C API for Python. While the process is not being recorded, every call does nothing."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

from cudaledger import _preload

__all__ = ["Alive", "active", "alive_since", "checkpoint", "keep", "keeping", "name"]

_TEXT_SIZE = 64 * 1024


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="backslashreplace")


class Alive(NamedTuple):
    """What is still alive, and how many lines made what was `reclaimed`.

    If not `known`, there may be more, and the text says why.
    """

    handles: int
    bytes: int
    known: bool
    reclaimed: int
    text: str


def active() -> bool:
    """Return whether the process has the preload."""
    return _preload.calls is not None


def checkpoint(name: str | None = None) -> int:
    """Mark this moment. A name appears in reports and serves for `report --since`; used again, it moves."""
    return int(_preload.calls.checkpoint(_encoded(name))) if _preload.calls else 0


def alive_since(moment: int, *, tensors: bool = False) -> Alive:
    """Return what any thread made after a checkpoint and has not released, apart from what is held.

    With `tensors`, the tensors and arrays in a framework's cache count too, apart from its own.
    """
    if not _preload.calls:
        return Alive(0, 0, False, 0, "")
    if tensors and not _preload.calls.has("alive_since_with_tensors"):
        return Alive(0, 0, False, 0, "Cannot tell: this preload is too old to see tensors.\n")
    numbers = (ctypes.c_uint64 * 4)()
    text = ctypes.create_string_buffer(_TEXT_SIZE)
    ask = _preload.calls.alive_since_with_tensors if tensors else _preload.calls.alive_since
    ask(moment, numbers, text, _TEXT_SIZE)
    return Alive(numbers[0], numbers[1], bool(numbers[2]), numbers[3], text.value.decode(errors="replace"))


def name(handle: int, name: str, kind: str | None = None) -> bool:
    """Name a live handle, and return whether the ledger has it."""
    return bool(_preload.calls and _preload.calls.name(_encoded(kind), handle, _encoded(name)))


def keep(handle: int, reason: str | None = None, kind: str | None = None) -> bool:
    """Mark a live handle as kept on purpose, and return whether the ledger has it."""
    return bool(_preload.calls and _preload.calls.keep(_encoded(kind), handle, _encoded(reason)))


@contextlib.contextmanager
def keeping(reason: str | None = None) -> Iterator[None]:
    """Mark whatever this thread makes inside the block as kept on purpose."""
    calls = _preload.calls
    if calls:
        calls.begin_keeping(_encoded(reason))
    try:
        yield
    finally:
        if calls:
            calls.end_keeping()


def load_ipython_extension(shell: Any) -> None:
    """Start recording in a notebook's kernel. `%load_ext cudaledger` calls this."""
    from cudaledger import _notebook

    _notebook.load(shell)
