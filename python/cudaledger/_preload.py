"""Finds the preload in this process, or loads it."""

from __future__ import annotations

import concurrent.futures
import ctypes
import os
import shutil
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

_LIBRARY = "libcudaledger.so"
_TABLE = "cudaledger_exported_calls"


class Calls(ctypes.Structure):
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
        ("describe_cell", CFUNCTYPE(c_int, c_char_p)),
    )

    def has(self, call: str) -> bool:
        return bool(self.size > getattr(Calls, call).offset)


def _find_calls() -> Calls | None:
    try:
        return Calls.in_dll(ctypes.CDLL(None), _TABLE)
    except (OSError, TypeError, ValueError):
        return None


calls = _find_calls()


def of_wheel() -> Path | None:
    """Return the preload that pip installed with this module, if it did."""
    packages = Path(__file__).parents[1]
    # That is the prefix itself after `pip install --target`, and else PREFIX/lib/python3.N/site-packages.
    prefixes = [packages, *([packages / "../../.."] if packages.name.endswith("-packages") else [])]
    paths = (prefix / "libexec" / _LIBRARY for prefix in prefixes)
    return next((path for path in paths if path.exists()), None)


def on_path() -> Path | None:
    """Return the preload of the `cudaledger` that is on the PATH."""
    command = shutil.which("cudaledger")
    paths = Path(command).resolve().parents[1].glob(f"lib*/{_LIBRARY}") if command else iter(())
    return next(paths, None)


def loaded() -> Path | None:
    """Return the preload that this process has, from LD_PRELOAD or from attaching."""
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        if line.endswith("/" + _LIBRARY):
            return Path(line.split(maxsplit=5)[5])
    return None


def start_recording(library: Path) -> None:
    """Record this process from now on, as `cudaledger attach` would. Raise OSError if that fails."""
    global calls
    # The preload knows that it was loaded late by not being on the process's first thread.
    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        calls = thread.submit(_attach, loaded() or library).result()


def _attach(library: Path) -> Calls:
    preload = ctypes.CDLL(str(library))
    problem = ctypes.create_string_buffer(1024)
    if not preload.cudaledger_attach_self(problem, c_size_t(len(problem))):
        raise OSError(problem.value.decode(errors="replace"))
    return Calls.in_dll(preload, _TABLE)
