"""When a program's CUDA calls bypass the preload, it runs unharmed and the report names the tracking gap."""

import signal

import pytest

from harness.report import gaps
from harness.sandbox import warnings

TRACKED_WORK = ["load=libleak_1000.so", "call=Work"]
# A plugin, and the library in it whose calls bypass the preload.
DEEP_PLUGINS = {
    "libleak_3000.so": "libleak_3000.so",
    "libstatic_runtime.so": "libstatic_runtime.so",
    "libshared_runtime.so": "libcudart.so.13",
}


def require_gap(sandbox, gap, detail=None):
    process = sandbox.process()
    assert not process["complete"]
    assert gap in gaps(process)
    assert detail is None or any(detail in text for text in gaps(process)[gap]), process["gaps"]


@pytest.mark.parametrize("ending", [[], ["unload"]], ids=["kept", "unloaded"])
@pytest.mark.parametrize("plugin", DEEP_PLUGINS)
def test_driver_started_but_never_seen(sandbox, plugin, ending):
    done = sandbox.compare("plugin_host", f"load-deep={plugin}", "call=Work", *ending)
    assert len(warnings(done)) == 1
    assert "no leaks" not in done.stderr.lower()
    require_gap(sandbox, "driver_unseen")
    require_gap(sandbox, "bypassed", DEEP_PLUGINS[plugin])


@pytest.mark.parametrize("steps", [["load=libleak_1000.so", "unload"], ["load=libcuda.so.1"]])
def test_driver_loaded_but_never_started(sandbox, steps):
    assert sandbox.compare("plugin_host", *steps).stderr == ""
    assert not sandbox.ledgers.exists()


@pytest.mark.parametrize("ending", [[], ["unload"]], ids=["kept", "unloaded"])
@pytest.mark.parametrize("plugin", DEEP_PLUGINS)
def test_deepbind_plugin_beside_tracked_calls(sandbox, plugin, ending):
    done = sandbox.compare("plugin_host", *TRACKED_WORK, f"load-deep={plugin}", "call=Work", *ending)
    (warning,) = warnings(done)
    assert DEEP_PLUGINS[plugin] in warning
    assert list(gaps(sandbox.process())) == ["bypassed"]


@pytest.mark.parametrize("plugin", DEEP_PLUGINS)
def test_deepbind_plugin_of_a_killed_program(sandbox, plugin):
    steps = [*TRACKED_WORK, f"load-deep-now={plugin}", "call=Work", "kill"]
    sandbox.compare("plugin_host", *steps, status=-signal.SIGKILL)
    require_gap(sandbox, "bypassed", DEEP_PLUGINS[plugin])


def test_deepbind_plugin_without_cuda_is_no_tracking_gap(sandbox):
    sandbox.compare("plugin_host", *TRACKED_WORK, "load-deep-now=libsymbol_lookup.so", "call=LookUpSymbols")
    sandbox.require_leak(1000)


def test_library_that_is_still_being_loaded_is_no_tracking_gap(sandbox):
    sandbox.compare("plugin_host", *TRACKED_WORK, "load=libhalf_loaded.so", "call=Work")
    sandbox.require_leak(4000)


@pytest.mark.parametrize("lookup_method", ["ByLink", "ByDlsym", "ByResolver"])
def test_unknown_version_of_an_entry_point(sandbox, lookup_method):
    sandbox.use_bare_driver()
    (warning,) = warnings(
        sandbox.compare("plugin_host", "load=libunknown_version.so", f"call={lookup_method}")
    )
    assert "cuMemAlloc" in warning
    require_gap(sandbox, "unknown_variant", "cuMemAlloc")


def test_an_unknown_version_gets_all_its_arguments(sandbox):
    sandbox.use_bare_driver()
    sandbox.compare("plugin_host", "load=libunknown_version.so", "call=WithManyArguments")
    require_gap(sandbox, "unknown_variant", "cuMemAlloc_v10")


def test_only_looking_up_an_unknown_version_is_no_tracking_gap(sandbox):
    sandbox.use_bare_driver()
    assert warnings(sandbox.compare("plugin_host", "load=libunknown_version.so", "call=OnlyLookUp")) == []
    assert sandbox.process()["complete"]


@pytest.mark.parametrize(
    ("library", "noted"), [("libnvidia-opticalflow.so.1", False), ("libsame_as_decoder.so", True)]
)
def test_releasing_what_was_made_unseen_is_noted_unless_nvidia_did_it(sandbox, library, noted):
    sandbox.compare("plugin_host", *TRACKED_WORK, f"load={library}", "call=Work")
    sandbox.require_leak(1000)
    assert any("creation was not seen" in note for note in sandbox.process()["notes"]) == noted


@pytest.mark.parametrize(("ending", "status"), [([], 0), (["unload"], 0), (["kill"], -signal.SIGKILL)])
def test_library_that_takes_memory_outside_cuda(sandbox, ending, status):
    steps = [*TRACKED_WORK, "load=libnvidia-opticalflow.so.1", "call=Work", *ending]
    sandbox.compare("plugin_host", *steps, status=status)
    assert any("libnvidia-opticalflow" in note for note in sandbox.process()["notes"])


def test_statically_linked_cufft(sandbox):
    sandbox.compare("plugin_host", "load=libstatic_cufft.so", "call=Work")
    require_gap(sandbox, "static_library", "cuFFT")
