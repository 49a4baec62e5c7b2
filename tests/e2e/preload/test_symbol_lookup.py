"""The loader gives the same answers under the preload, whichever libraries and entry points there are."""

import pytest

from harness import catalog
from harness.report import unreleased

NAMES = [
    "puts",
    "missing",
    "cuserid",
    "cuNothing",
    "cuMemAlloc_v2",
    "cuMemAlloc_v9",
    "cufftPlan1d",
    "cudaFree",
]
# The workload cannot do without the one that is left out.
QUERIES = [row["symbol"] for row in catalog.rows("query") if row["symbol"] != "cuDevicePrimaryCtxRetain"]


@pytest.mark.parametrize(
    "loaded",
    ["load=libsymbol_lookup.so", "load=libcuda.so.1", "load-global=libcuda.so.1", "load=libcufft.so.12"],
)
def test_dlsym_and_dlerror(sandbox, loaded):
    done = sandbox.compare("plugin_host", loaded, *(f"find={name}" for name in NAMES))
    assert "undefined symbol: cufftPlan1d" in done.stdout
    assert not sandbox.ledgers.exists()


def test_dlsym_searches_its_callers_scope(sandbox):
    assert (
        "undefined symbol"
        in sandbox.compare("plugin_host", "load=libsymbol_lookup.so", "call=LookUpSymbols").stdout
    )


def test_weak_probe_finds_no_working_cuda_without_a_driver(sandbox):
    done = sandbox.compare("plugin_host", "load=libsymbol_lookup.so", "call=Probe")
    assert "CUDA is absent" in done.stdout
    assert done.stderr == ""
    assert not sandbox.ledgers.exists()


def test_weak_probe_finds_the_driver(sandbox):
    done = sandbox.compare(
        "plugin_host", "load-global=libcuda.so.1", "load=libsymbol_lookup.so", "call=Probe"
    )
    assert "CUDA is there" in done.stdout


@pytest.mark.parametrize(("how", "reached"), [("load", 2), ("load-global", 1)])
def test_two_libraries_define_one_hooked_name(sandbox, how, reached):
    first, second = f"{how}=libfirst_duplicate.so", "load=libsecond_duplicate.so"
    done = sandbox.compare("plugin_host", first, "call=Work", second, "call=Work", first, "call=Work")
    assert f"library 2 reached {reached} and {reached}" in done.stdout


@pytest.mark.parametrize("name", [*QUERIES, "cuGetProcAddress_v2", "cuCtxCreate_v4", "cuMemAllocAsync"])
def test_driver_lacks_an_entry_point(sandbox, tmp_path, name):
    image = (sandbox.product.sim / "libcuda.so.1").read_bytes()
    old = f"{name}\0".encode()
    (tmp_path / "libcuda.so.1").write_bytes(image.replace(old, old[:-2] + b"@\0"))
    sandbox.libraries.insert(0, tmp_path)

    probed = sandbox.compare("plugin_host", "load-global=libcuda.so.1", f"find={name}")
    assert "found" not in probed.stdout
    sandbox.compare("workload", "start", "threads=1", "leak=1000")
    process = sandbox.process()
    assert process["complete"]
    assert (unreleased(process, "device_memory"), unreleased(process, "event", "count")) == (1256, 512)
