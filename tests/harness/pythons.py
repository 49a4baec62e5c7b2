"""Finds the interpreters that Python frames are tested on."""

import os
import shutil
from pathlib import Path

from harness.scenario import ROOT

SUPPORTED = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
FREE_THREADED = "3.14t"
# Where scripts/pythons.sh puts them.
FOLDER = Path(os.environ.get("TEST_PYTHONS") or ROOT / "build" / "pythons")


def find_python(version: str) -> Path | None:
    """Version managers put stand-ins on the PATH for what is not installed, so that is not searched."""
    found = shutil.which(f"python{version}", path=f"{FOLDER / version / 'bin'}:/usr/bin:/usr/local/bin")
    return Path(found) if found else None
