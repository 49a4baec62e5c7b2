"""scripts/check_layers.py passes a tree whose includes go one way, and names each break of a rule."""

import subprocess

import pytest

from harness.paths import ROOT
from harness.product import PYTHON

VALID_TREE = {
    "include/cudaledger/cudaledger.h": "",
    "include/internal/layers.txt": "catalog/libraries:\ncatalog: catalog/libraries\nformat: catalog\n",
    "include/internal/catalog/libraries/cufft.inc": "",
    "include/internal/catalog/kinds.h": '#include "catalog/libraries/cufft.inc"\n',
    "include/internal/format/records.h": '#include "catalog/kinds.h"\n',
    "preload/layers.txt": "# Lowest first.\n\nbase:\nledger: base  # The file.\ncore: ledger\n",
    "preload/base/lock.h": '#include <sys/mman.h>\n#include "format/records.h"\n',
    "preload/ledger/table.h": '#include "preload/base/lock.h"\n',
    "preload/core/record.h": '#include "preload/ledger/table.h"\n',
    "analyzer/layers.txt": "model:\nrender: model\nrender/text: model render\n.: render/text\n",
    "analyzer/model/report.h": '#include "catalog/kinds.h"\n',
    "analyzer/render/phrases.h": '#include "analyzer/model/report.h"\n',
    "analyzer/render/text/text.h": '#include "analyzer/render/phrases.h"\n',
    "analyzer/main.cc": '#include "analyzer/render/text/text.h"\n',
    "analyzer/assets/page.js": "",
    "tests/fake_cuda/control.h": '#include "preload/core/record.h"\n',
}


@pytest.fixture
def check(tmp_path):
    """Give a function that checks VALID_TREE with some files replaced, or left out if their text is None."""

    def run(changes):
        for name, text in (VALID_TREE | changes).items():
            if text is not None:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(text)
        command = [*PYTHON, ROOT / "scripts/check_layers.py", tmp_path]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1 if done.stdout else 0, "")
        return done.stdout.splitlines()

    return run


def test_a_valid_tree_passes(check):
    assert check({}) == []


@pytest.mark.parametrize(
    "line",
    [
        '#include "preload/core/record.h"',
        '#include "preload/ledger/table.h"  // Not "preload/base/lock.h".',
        '#include "catalog/libraries/cufft.inc"',
        '#include "cudaledger/cudaledger.h"',
        '#include "absl/status/status.h"',
        '#include "generated_rows.inc"',
        "#include <format>",
        "#include <fmt/core.h>",
        '// #include "analyzer/model/report.h"',
    ],
)
def test_an_allowed_include_passes(check, line):
    assert check({"preload/core/record.cc": line}) == []


@pytest.mark.parametrize(
    ("source", "line", "rule"),
    [
        ("preload/base/a.h", '#include "preload/core/record.h"', "base may not include core"),
        ("preload/base/a.inc", '  #  include"preload/core/record.h"', "(preload/layers.txt:3)"),
        ("preload/base/a.S", '#include "preload/core/generated.inc"', "base may not include core"),
        ("preload/core/a.cc", '#include "preload/base/lock.h"', "core may not include base"),
        ("analyzer/render/a.cc", '#include "analyzer/render/text/text.h"', "may not include render/text"),
        ("analyzer/a.cc", '#include "analyzer/render/phrases.h"', ". may not include render"),
        ("include/internal/catalog/a.h", '#include "format/records.h"', "catalog may not include format"),
        ("preload/core/a.cc", '#include "analyzer/model/report.h"', "preload must not include analyzer"),
        ("analyzer/model/a.cc", '#include "preload/base/lock.h"', "analyzer must not include preload"),
        ("include/internal/format/a.h", '#include "preload/base/lock.h"', "must not include preload"),
        ("preload/core/a.cc", '#include "tests/fake_cuda/control.h"', "must not include tests"),
        ("preload/base/a.cc", '#include "../core/record.h"', '".."'),
        ("preload/base/a.cc", '#include "preload/base/../core/record.h"', '".."'),
        ("preload/base/a.cc", '#include "./lock.h"', '"."'),
        ("preload/base/a.cc", '#include "/src/preload/core/record.h"', "absolute"),
        ("preload/base/a.cc", '#include "lock.h"', "relative"),
        ("preload/base/a.cc", '#include "core/record.h"', "relative"),
        ("preload/base/a.cc", "#include <core/record.h>", "relative"),
        ("analyzer/render/a.cc", '#include "text/text.h"', "relative"),
        ("preload/base/a.cc", "#include <preload/core/record.h>", "angle brackets"),
        ("preload/base/a.cc", "#include <format/records.h>", "angle brackets"),
        ("include/internal/catalog/a.h", '#include "internal/format/records.h"', "from include/internal"),
        ("preload/base/a.cc", '#include "include/internal/format/records.h"', "from include/internal"),
        ("preload/base/a.cc", "#include RECORD_HEADER", "macro"),
    ],
)
def test_a_forbidden_include_is_named(check, source, line, rule):
    (problem,) = check({source: f"// A file.\n{line}\n"})
    assert problem.startswith(f"{source}:2: ")
    assert rule in problem


@pytest.mark.parametrize(
    ("layers", "wanted"),
    [
        ("base: core\nledger: base\ncore: ledger", "preload/layers.txt:1: core is not on an earlier line"),
        ("base: base\nledger: base\ncore: ledger", "preload/layers.txt:1: base is not on an earlier line"),
        ("base:\nledger: base\ncore: ledger\nbase: core", "preload/layers.txt:4: base already has line 1"),
        ("base:\nledger: base\ncore: ledger\nold: base", "preload/layers.txt:4: old is not a folder with"),
        ("base:\nledger: base\ncore: ledger\nold base", "preload/layers.txt:4: a line must have the form"),
        ("base:\nledger: base", "preload/core/record.h:1: core has no line in preload/layers.txt"),
    ],
)
def test_a_wrong_list_of_layers_is_named(check, layers, wanted):
    (problem,) = check({"preload/layers.txt": layers})
    assert problem.startswith(wanted)


def test_a_subfolder_needs_a_line_of_its_own(check):
    assert check({"preload/core/pools/pool.cc": ""}) == [
        "preload/core/pools/pool.cc:1: core/pools has no line in preload/layers.txt"
    ]


@pytest.mark.parametrize("component", ["include/internal", "preload", "analyzer"])
def test_a_missing_list_of_layers_fails(check, component):
    (problem,) = check({f"{component}/layers.txt": None})
    assert problem.startswith(f"{component}/layers.txt: the file is missing")
