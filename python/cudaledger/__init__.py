"""cudaledger's C API for Python. Without the preload, every call does nothing."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

__all__ = ["Alive", "active", "alive_since", "checkpoint", "keep", "keeping", "name"]

_TEXT_SIZE = 64 * 1024


class _Calls(ctypes.Structure):
    """The struct cudaledger_calls. That of an older preload ends sooner."""

    _fields_ = (
        ("size", c_uint64),
        ("checkpoint", CFUNCTYPE(c_uint64, c_char_p)),
        ("alive_since", CFUNCTYPE(None, c_uint64, c_void_p, c_char_p, c_size_t)),
        ("name", CFUNCTYPE(c_int, c_char_p, c_uint64, c_char_p)),
        ("keep", CFUNCTYPE(c_int, c_char_p, c_uint64, c_char_p)),
        ("begin_keeping", CFUNCTYPE(None, c_char_p)),
        ("end_keeping", CFUNCTYPE(None)),
        ("pool_calls", c_void_p * 3),
        ("alive_since_with_tensors", CFUNCTYPE(None, c_uint64, c_void_p, c_char_p, c_size_t)),
    )


def _find_calls() -> _Calls | None:
    try:
        return _Calls.in_dll(ctypes.CDLL(None), "cudaledger_exported_calls")
    except (OSError, TypeError, ValueError):
        return None


_calls = _find_calls()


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
    """Return whether the process runs under the preload."""
    return _calls is not None


def checkpoint(name: str | None = None) -> int:
    """Mark this moment. A name appears in reports and serves for `report --since`; used again, it moves."""
    return int(_calls.checkpoint(_encoded(name))) if _calls else 0


def alive_since(moment: int, *, tensors: bool = False) -> Alive:
    """Return what any thread made after a checkpoint and has not released, apart from what is held.

    With `tensors`, the tensors and arrays in a framework's cache count too, apart from its own.
    """
    if not _calls:
        return Alive(0, 0, False, 0, "")
    if tensors and _calls.size <= _Calls.alive_since_with_tensors.offset:
        return Alive(0, 0, False, 0, "Cannot tell: this preload is too old to see tensors.\n")
    numbers = (c_uint64 * 4)()
    text = ctypes.create_string_buffer(_TEXT_SIZE)
    ask = _calls.alive_since_with_tensors if tensors else _calls.alive_since
    ask(moment, numbers, text, _TEXT_SIZE)
    return Alive(numbers[0], numbers[1], bool(numbers[2]), numbers[3], text.value.decode(errors="replace"))


def name(handle: int, name: str, kind: str | None = None) -> bool:
    """Name a live handle, and return whether the ledger has it."""
    return bool(_calls and _calls.name(_encoded(kind), handle, _encoded(name)))


def keep(handle: int, reason: str | None = None, kind: str | None = None) -> bool:
    """Mark a live handle as kept on purpose, and return whether the ledger has it."""
    return bool(_calls and _calls.keep(_encoded(kind), handle, _encoded(reason)))


@contextlib.contextmanager
def keeping(reason: str | None = None) -> Iterator[None]:
    """Mark whatever this thread makes inside the block as kept on purpose."""
    if _calls:
        _calls.begin_keeping(_encoded(reason))
    try:
        yield
    finally:
        if _calls:
            _calls.end_keeping()
