"""The catalog's kinds and calls, as scripts/catalog.py reads them."""

import json
import subprocess
import sys
from functools import cache

from harness.paths import ROOT

SCRIPT = [sys.executable, str(ROOT / "scripts" / "catalog.py")]


@cache
def rows(row_type: str) -> list[dict[str, str]]:
    """Return the rows of one type: kind, object, hook, entry, query or untracked."""
    return [row for row in json.loads(subprocess.check_output([*SCRIPT, "--json"])) if row["row"] == row_type]
