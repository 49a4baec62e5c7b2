"""The outside programs that read the report formats, and a name that every format must escape."""

import importlib
import json
import os
import shutil
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import pytest

from harness.paths import ROOT
from harness.product import Json, execute

VALIDATORS = ROOT / "build" / "validators"
SCHEMA = ROOT / "docs" / "report.schema.json"

# It goes into a function's, a file's, a program's, a handle's and a checkpoint's name.
HOSTILE_NAME = "a\"b'c<script>alert(1)<\\script>&amp;];d\ne\x1b[31m\uffff 12"
# How reports print it.
ESCAPED_NAME = HOSTILE_NAME.replace("\n", "\\x0a").replace("\x1b", "\\x1b")


def missing(what: str) -> NoReturn:
    if os.environ.get("CUDALEDGER_TEST_REQUIRE_VALIDATORS"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing; scripts/validators.sh installs it")


def find_program(name: str, *folders: str | Path) -> str:
    path = ":".join([os.environ["PATH"], *map(str, folders), str(VALIDATORS)])
    return shutil.which(name, os.F_OK, path) or missing(name)


def find_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        missing(name)


def output_of(*command: str | Path) -> str:
    """Return what a validator prints; it must neither fail nor complain."""
    done = execute(command, os.environ)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout


def _closed(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return [_closed(part) for part in schema] if isinstance(schema, list) else schema
    closed = {key: _closed(part) for key, part in schema.items()}
    return closed | {"additionalProperties": False} if "required" in schema else closed


def check_schema(report: Json, part: str | None = None) -> None:
    """Require a report to fit the published schema, and to have no field that the schema lacks."""
    validator = find_module("jsonschema").Draft202012Validator
    schema = json.loads(SCHEMA.read_text())
    validator.check_schema(schema)
    wanted = {"$defs": schema["$defs"], "$ref": f"#/$defs/{part}"} if part else schema
    validator(_closed(wanted)).validate(report)
