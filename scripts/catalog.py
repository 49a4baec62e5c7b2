#!/usr/bin/env python3
"""Reads the catalog of CUDA libraries with the C preprocessor, and writes the tables in docs/kinds.md."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INTERNAL = ROOT / "include" / "internal"
MANUAL = ROOT / "docs" / "kinds.md"
KINDS = re.compile(r"^\| kind \|.*\n(\|.*\n)*", re.MULTILINE)
OBJECTS = re.compile(r"^\| `object_type` \|.*\n(\|.*\n)*", re.MULTILINE)

# Turns each row into a JSON object.
TO_JSON = """
#define ROW(type, ...) {"row": type, "file": CATALOG_FILE, __VA_ARGS__},
#define KIND(id, name, singular, plural, traits, runtime_release, release) \\
  ROW("kind", "name": name, "traits": #traits, "release": release)
#define CALL(type, name, suffix, version, ...) \\
  ROW(type, "name": #name, "symbol": #name #suffix, "version": #version, "action": #__VA_ARGS__)
#define OBJECT(type, singular, traits, release) ROW("object", "name": #type, "release": #release)
#define LIBRARY_CALL(type, name, symbol, slot, words, action, kind, argument, ...) \\
  ROW(type, "name": #name, "symbol": #symbol, "slot": #slot, "words": #words, "action": #action, \\
      "kind": #kind, "argument": #argument, "more": #__VA_ARGS__)
#define HOOK_AS(name, symbol, ...) LIBRARY_CALL("hook", name, symbol, 0, __VA_ARGS__)
#define TABLE_ENTRY(name, ...) LIBRARY_CALL("entry", name, name, __VA_ARGS__)
#define DRIVER_HOOK(...) CALL("hook", __VA_ARGS__)
#define QUERY(...) CALL("query", __VA_ARGS__)
#define UNTRACKED(name, version, reason) CALL("untracked", name, , version)
#include "catalog/rows.inc"
"""
Row = dict[str, str]


def read_rows() -> list[Row]:
    """Return the kinds and calls of all libraries, in the order in which the build takes them."""
    files = sorted((INTERNAL / "catalog" / "libraries").glob("*.inc"), key=lambda f: (f.stem != "driver", f))
    with tempfile.TemporaryDirectory() as folder:
        entry = '#define CATALOG_FILE "{0.stem}"\n#include "{0}"\n#undef CATALOG_FILE\n#undef SONAMES\n'
        Path(folder, "catalog_files.inc").write_text("".join(map(entry.format, files)))
        command = ["cc", "-E", "-P", "-x", "c", f"-I{INTERNAL}", f"-I{folder}", "-"]
        text = subprocess.check_output(command, input=TO_JSON, text=True)
    # As in C, adjacent strings are one.
    rows: list[Row] = json.loads("[" + text.replace('" "', "").strip().removesuffix(",") + "]")
    return rows


def kinds_table(rows: list[Row]) -> str:
    """List each kind with the hooks that follow it in its file. An action's name says what its call does."""
    lines = ["| kind | | created by | released by | also hooked |", "|---|---|---|---|---|"]
    for number, kind in enumerate(rows):
        if kind["row"] != "kind":
            continue
        columns: list[dict[str, None]] = [{}, {}, {}]
        for call in rows[number + 1 :]:
            if call["row"] != "hook" or call["file"] != kind["file"] or call["action"] == "kHandsOut":
                break
            column = 0 if "Creates" in call["action"] else 1 if "Releases" in call["action"] else 2
            columns[column][f"`{call['name']}`"] = None
        columns[1] = columns[1] or {re.sub(r"^\w+", r"`\g<0>`", kind["release"]): None}
        mark = "●" if "kEndsWithContext" in kind["traits"] and kind["name"] != "context" else ""
        lines.append(" | ".join([f"| `{kind['name']}`", mark, *map(", ".join, columns)]) + " |")
    return "\n".join(lines).replace("  ", " ") + "\n"


def objects_table(rows: list[Row]) -> str:
    lines = ["| `object_type` | created by | released by |", "|---|---|---|"]
    for kind in (row for row in rows if row["row"] == "object"):
        calls = [
            row
            for row in rows
            if row.get("kind") == kind["name"] or f"::{kind['name']}" in row.get("action", "")
        ]
        creates, releases = (
            ", ".join(
                dict.fromkeys(f"`{call['name']}`" for call in calls if re.search(action, call["action"]))
            )
            for action in ("Creates|Registers", "Releases")
        )
        lines.append(f"| `{kind['name']}` | {creates} | {releases} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print the catalog's rows instead")
    parser.add_argument("--check", action="store_true", help="only fail if the table is out of date")
    options = parser.parse_args()
    rows = read_rows()
    if options.json:
        json.dump(rows, sys.stdout)
        return
    old = MANUAL.read_text(encoding="utf-8")
    new = OBJECTS.sub(objects_table(rows), KINDS.sub(kinds_table(rows), old, count=1), count=1)
    if not options.check:
        MANUAL.write_text(new, encoding="utf-8")
    elif new != old:
        sys.exit("The table in docs/kinds.md does not match the catalog. Run scripts/catalog.py.")


if __name__ == "__main__":
    main()
