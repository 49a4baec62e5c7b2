"""Runs the parts of a framework's test program, and copies the ledger while their objects are alive."""

import os
import shutil
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

alive: list[object] = []


def run(*parts: Callable[[], object], measure: Callable[[], int] | None = None) -> None:
    """`measure` gives the bytes that the framework says its allocator has."""
    failed = False
    for part in parts:
        try:
            alive.append(part())
        except Exception:
            traceback.print_exc()
            failed = True
    if measure:
        print("reserved", measure())
    output = Path(os.environ["CUDALEDGER_OUTPUT"])
    for ledger in output.glob(f"*.{os.getpid()}.ledger"):
        shutil.copy(ledger, output.parent / "alive.ledger")
    sys.exit(failed)
