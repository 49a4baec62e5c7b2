"""Every driver call that creates or releases something is hooked, or listed with a reason."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
HOOKS = ROOT / "preload" / "hooks"

LIFETIME_WORDS = {
    *("Create", "Destroy", "Alloc", "Free", "Retain", "Release", "Register", "Unregister", "Load", "Unload"),
    *("Import", "Open", "Close", "Map", "Unmap", "Reserve", "Instantiate", "Clone", "Reset", "Attach"),
    *("Detach", "Connect", "Disconnect", "Acquire", "Begin", "End"),
}
# These words make a call one that reads or changes an existing object.
OTHER_WORDS = {"Get", "Set", "Find", "Tensor"}


def changes_lifetime(name):
    words = set(re.findall(r"[A-Z][a-z]+", name))
    return bool(words & LIFETIME_WORDS and not words & OTHER_WORDS) or "ExternalMemoryGetMapped" in name


def rows(table, pattern):
    return set(re.findall(pattern, (HOOKS / table).read_text(), re.MULTILINE))


@pytest.fixture
def typedefs(build_dir):
    cache = (build_dir / "CMakeCache.txt").read_text()
    include = Path(re.search(r"^CUDALEDGER_CUDA_INCLUDE_DIR:\w+=(.*)$", cache, re.MULTILINE)[1])
    text = "".join(header.read_text() for header in include.glob("cuda*Typedefs.h"))
    return set(re.findall(r"\*\s*PFN_(cu\w+?)_(v\d+(?:_pt..)?)\)", text))


def test_every_lifetime_call_is_hooked_or_listed(typedefs):
    hooked = rows("driver_table.inc", r"^HOOK\((\w+), *\w*, (\w+),")
    listed = rows("untracked_table.inc", r'^UNTRACKED\((\w+), (\w+), ".+"\)')
    wanted = {call for call in typedefs if changes_lifetime(call[0])}
    assert len(wanted) > 100
    assert {call for call in wanted - hooked - listed if (call[0], "all") not in listed} == set()
    assert {call for call in hooked if call in listed or (call[0], "all") in listed} == set()


def test_the_manual_names_every_hooked_call():
    manual = set(re.findall(r"\w+", (ROOT / "docs" / "kinds.md").read_text()))
    names = rows("driver_table.inc", r"^HOOK\((\w+),") | rows(
        "library_table.inc", r"^HOOK\((?!RUNTIME)\w+, (\w+),"
    )
    assert {name for name in names if changes_lifetime(name) or "Plan" in name} - manual == set()
