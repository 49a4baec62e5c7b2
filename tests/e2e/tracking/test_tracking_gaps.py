"""Where a program uses the GPU past the preload, it runs unharmed and the report says what was missed."""

import signal

import pytest

from harness.hosts import gaps, warnings

TRACKED_WORK = ["load=libfirst_twin.so", "call=Work"]
# A plugin, and the library in it whose calls pass the preload by.
DEEP_PLUGINS = {
    "libsecond_twin.so": "libsecond_twin.so",
    "libstatic_runtime.so": "libstatic_runtime.so",
    "libshared_runtime.so": "libcudart.so.13",
}


def require_gap(host, gap, detail=None):
    process = host.process()
    assert not process["complete"]
    assert gap in gaps(process)
    assert detail is None or any(detail in text for text in gaps(process)[gap]), process["gaps"]


@pytest.mark.parametrize("ending", [[], ["unload"]], ids=["kept", "unloaded"])
@pytest.mark.parametrize("plugin", DEEP_PLUGINS)
def test_driver_started_but_never_seen(host, plugin, ending):
    done = host.compare("plugin_host", f"load-deep={plugin}", "call=Work", *ending)
    assert len(warnings(done)) == 1
    assert "no leaks" not in done.stderr.lower()
    require_gap(host, "driver_unseen")
    require_gap(host, "bypassed", DEEP_PLUGINS[plugin])


@pytest.mark.parametrize("steps", [["load=libfirst_twin.so", "unload"], ["load=libcuda.so.1"]])
def test_driver_loaded_but_never_started(host, steps):
    assert host.compare("plugin_host", *steps).stderr == ""
    assert not host.ledgers.exists()


@pytest.mark.parametrize("ending", [[], ["unload"]], ids=["kept", "unloaded"])
@pytest.mark.parametrize("plugin", DEEP_PLUGINS)
def test_deepbind_plugin_beside_tracked_calls(host, plugin, ending):
    done = host.compare("plugin_host", *TRACKED_WORK, f"load-deep={plugin}", "call=Work", *ending)
    (warning,) = warnings(done)
    assert DEEP_PLUGINS[plugin] in warning
    assert list(gaps(host.process())) == ["bypassed"]


@pytest.mark.parametrize("plugin", DEEP_PLUGINS)
def test_deepbind_plugin_of_a_killed_program(host, plugin):
    steps = [*TRACKED_WORK, f"load-deep-now={plugin}", "call=Work", "kill"]
    host.compare("plugin_host", *steps, status=-signal.SIGKILL)
    require_gap(host, "bypassed", DEEP_PLUGINS[plugin])


def test_deepbind_plugin_without_cuda_is_no_gap(host):
    host.compare("plugin_host", *TRACKED_WORK, "load-deep-now=libprober.so", "call=LookAround")
    host.require_leak(1000)


def test_library_that_is_still_being_loaded_is_no_gap(host):
    host.compare("plugin_host", *TRACKED_WORK, "load=libhalf_loaded.so", "call=Work")
    host.require_leak(4000)


@pytest.mark.parametrize("door", ["ByLink", "ByDlsym", "ByResolver"])
def test_unknown_version_of_an_entry_point(host, door):
    host.use_bare_driver()
    (warning,) = warnings(host.compare("plugin_host", "load=libfuture_user.so", f"call={door}"))
    assert "cuMemAlloc" in warning
    require_gap(host, "unknown_variant", "cuMemAlloc")


def test_an_unknown_version_gets_all_its_arguments(host):
    host.use_bare_driver()
    host.compare("plugin_host", "load=libfuture_user.so", "call=WithManyArguments")
    require_gap(host, "unknown_variant", "cuMemAlloc_v10")


def test_only_looking_up_an_unknown_version_is_no_gap(host):
    host.use_bare_driver()
    assert warnings(host.compare("plugin_host", "load=libfuture_user.so", "call=OnlyLookUp")) == []
    assert host.process()["complete"]


@pytest.mark.parametrize(("library", "noted"), [("libnvcuvid.so.1", False), ("libsame_as_decoder.so", True)])
def test_releasing_what_was_made_unseen_is_noted_unless_nvidia_did_it(host, library, noted):
    host.compare("plugin_host", *TRACKED_WORK, f"load={library}", "call=cuvidCreateDecoder")
    host.require_leak(1000)
    assert any("creation was not seen" in note for note in host.process()["notes"]) == noted


@pytest.mark.parametrize(("ending", "status"), [([], 0), (["unload"], 0), (["kill"], -signal.SIGKILL)])
def test_library_that_takes_memory_outside_cuda(host, ending, status):
    steps = [*TRACKED_WORK, "load=libnvcuvid.so.1", "call=cuvidCreateDecoder", *ending]
    host.compare("plugin_host", *steps, status=status)
    assert any("libnvcuvid" in note for note in host.process()["notes"])


def test_statically_linked_cufft(host):
    host.compare("plugin_host", "load=libstatic_cufft.so", "call=Work")
    require_gap(host, "static_library", "cuFFT")
