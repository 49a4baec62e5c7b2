"""The catalog covers the toolkit's headers: each call that creates or releases, each array format."""

import re
import subprocess

import pytest

from harness import catalog
from harness.paths import JOBS, ROOT
from harness.product import PYTHON
from harness.scenario import header_version

# The newest CUDA_VERSION whose headers the tables have been checked against.
NEWEST_KNOWN = 13020

LIFETIME_WORDS = {
    *("Create", "Destroy", "Alloc", "Free", "Retain", "Release", "Register", "Unregister", "Load", "Unload"),
    *("Import", "Open", "Close", "Map", "Unmap", "Reserve", "Instantiate", "Clone", "Reset", "Attach"),
    *("Detach", "Connect", "Disconnect", "Acquire", "Begin", "End", "Deregister"),
}
# These words make a call one that reads or changes an existing object.
OTHER_WORDS = {"Get", "Set", "Find", "Tensor"}


def changes_lifetime(name):
    words = set(re.findall(r"[A-Z][a-z]+", name))
    return bool(words & LIFETIME_WORDS and not words & OTHER_WORDS) or "ExternalMemoryGetMapped" in name


def driver_calls(row_type):
    return {(row["name"], row["version"]) for row in catalog.rows(row_type) if row["file"] == "driver"}


def require_none_missing(missing, include):
    """Fail on headers that the tables claim to know. On newer ones, skip and say what is missing."""
    version = header_version(include)
    if missing and version > NEWEST_KNOWN:
        name = f"CUDA {version // 1000}.{version % 1000 // 10}"
        pytest.skip(f"{name} is newer than cudaledger's tables, which lack {', '.join(sorted(missing))}")
    assert missing == set()


def check_calls(include):
    text = "".join(header.read_text() for header in include.glob("cuda*Typedefs.h"))
    typedefs = set(re.findall(r"\*\s*PFN_(cu\w+?)_(v\d+(?:_pt..)?)\)", text))
    hooked = driver_calls("hook")
    listed = driver_calls("untracked")
    wanted = {call for call in typedefs if changes_lifetime(call[0])}
    assert len(wanted) > 100
    assert {call for call in hooked if call in listed or (call[0], "all") in listed} == set()
    missing = {call for call in wanted - hooked - listed if (call[0], "all") not in listed}
    require_none_missing({"_".join(call) for call in missing}, include)


@pytest.fixture
def leak_arrays(run_and_report):
    """Give a way to leak one 64 x 64 array of each format, and get the report on that."""

    def run(formats, *options):
        outcome = run_and_report([*PYTHON, JOBS / "arrays.py", *options, *map(str, formats)])
        assert outcome.status == 0, outcome.stderr
        return outcome.process

    return run


def array_bytes(process):
    return sum(site["bytes"] for site in process["sites"] if site["kind"] == "array")


def gap_details(process):
    return [detail for gap in process["gaps"] for detail in gap["details"]]


def test_every_lifetime_call_is_hooked_or_listed(cuda_include):
    check_calls(cuda_include)


@pytest.mark.parametrize(
    ("version", "outcome"), [(NEWEST_KNOWN, AssertionError), (NEWEST_KNOWN + 10, pytest.skip.Exception)]
)
def test_a_missing_call_fails_only_on_a_known_toolkit(cuda_include, tmp_path, version, outcome):
    (tmp_path / "cuda.h").write_text(f"#define CUDA_VERSION {version}\n")
    new_call = "typedef CUresult (CUDAAPI *PFN_cuWidgetCreate_v13000)(void**);\n"
    (tmp_path / "cudaTypedefs.h").write_text((cuda_include / "cudaTypedefs.h").read_text() + new_call)
    with pytest.raises(outcome, match="cuWidgetCreate_v13000"):
        check_calls(tmp_path)


def test_every_array_format_has_a_size(cuda_include, leak_arrays):
    named = re.findall(r"CU_AD_FORMAT_(?!MAX)\w+ *= (0x\w+)", (cuda_include / "cuda.h").read_text())
    assert len(named) > 30
    require_none_missing(set(gap_details(leak_arrays(sorted(set(named))))), cuda_include)


# CUDA 13.2's YUV formats, by the bits that a pixel takes. The preload knows them with any headers.
@pytest.mark.parametrize(
    ("bits", "formats"),
    [
        (12, [0x53, 0x59]),
        (16, [0x51, 0x55, 0x5B]),
        (24, [0x54, 0x57, 0x5A, 0x5D]),
        (32, [0x52, 0x56, 0x5C]),
        (48, [0x58, 0x5E]),
    ],
)
def test_sizes_of_yuv_arrays(leak_arrays, bits, formats):
    process = leak_arrays(formats)
    assert process["complete"]
    assert array_bytes(process) == len(formats) * 64 * 64 * bits // 8


def test_an_array_of_unknown_format_is_counted_and_its_size_is_a_gap(leak_arrays):
    process = leak_arrays([0x7E, 0x7E])
    assert not process["complete"]
    assert gap_details(process) == ["array format 0x7e, counted as 0 bytes"]
    assert [site["count"] for site in process["sites"] if site["kind"] == "array"] == [2]


def test_a_sparse_array_needs_no_known_format(leak_arrays):
    process = leak_arrays([0x7E], "--sparse")
    assert process["complete"]
    assert array_bytes(process) == 0


def test_the_manual_names_every_hooked_call():
    manual = set(re.findall(r"\w+", (ROOT / "docs" / "kinds.md").read_text()))
    names = {
        row["name"]
        for row in catalog.rows("hook")
        if row["file"] != "runtime" and row["action"] not in ("kUses", "kHandsOut")
    }
    assert {name for name in names if changes_lifetime(name) or "Plan" in name} - manual == set()


def test_the_manuals_table_is_up_to_date():
    done = subprocess.run([*catalog.SCRIPT, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
