"""The outside programs that read the report formats, and runs that give them hard input."""

import importlib
import json
import os
import shutil
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import pytest

from harness.product import Command, Json, Product, execute
from harness.scenario import ROOT

FOLDER = ROOT / "build" / "validators"
SCHEMA = ROOT / "docs" / "report.schema.json"

# It goes into a function's, a file's, a program's, a handle's and a checkpoint's name.
NASTY = "a\"b'c<script>alert(1)<\\script>&amp;];d\ne\x1b[31m\uffff 12"


def missing(what: str) -> NoReturn:
    if os.environ.get("CUDALEDGER_TEST_REQUIRE_VALIDATORS"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing; scripts/validators.sh installs it")


def find_program(name: str, *folders: str | Path) -> str:
    path = ":".join([os.environ["PATH"], *map(str, folders), str(FOLDER)])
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


def export(product: Product, ledgers: Path, form: str, *options: str | Path) -> Path:
    path = ledgers.with_suffix(f".{form}")
    done = product.cli("report", "--format", form, "-o", path, *options, ledgers)
    assert done.returncode == 0, done.stderr
    return path


def record(product: Product, work: Path, command: Command, **env: str) -> Path:
    """Run a program under the preload, and return the folder of its ledgers."""
    variables = {"LD_PRELOAD": str(product.preload), "CUDALEDGER_OUTPUT": str(work / "ledgers")}
    done = product.run_alone(command, work, env=variables | {"CUDALEDGER_QUIET": "1"} | env)
    assert done.returncode == 0, done.stdout + done.stderr
    return work / "ledgers"


def _closed(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return [_closed(part) for part in schema] if isinstance(schema, list) else schema
    closed = {key: _closed(part) for key, part in schema.items()}
    return closed | {"additionalProperties": False} if "required" in schema else closed


def check_schema(report: Json) -> None:
    """Require a report to fit the published schema, and to have no field that the schema lacks."""
    validator = find_module("jsonschema").Draft202012Validator
    schema = json.loads(SCHEMA.read_text())
    validator.check_schema(schema)
    validator(_closed(schema)).validate(report)
