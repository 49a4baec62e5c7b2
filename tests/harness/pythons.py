"""Finds the interpreters that Python frames are tested on."""

import os
import shutil
from pathlib import Path

from harness.paths import ROOT

SUPPORTED = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
FREE_THREADED = "3.14t"
# Where scripts/pythons.sh puts them.
PYTHONS = Path(os.environ.get("TEST_PYTHONS") or ROOT / "build" / "pythons")


def find_python(version: str) -> Path | None:
    """The PATH is not searched, because version managers put shims there for versions that are missing."""
    found = shutil.which(f"python{version}", path=f"{PYTHONS / version / 'bin'}:/usr/bin:/usr/local/bin")
    return Path(found) if found else None
