"""What the report says of libraries' objects, and of what a library that the catalog lacks leaves behind."""

import sys

import pytest

from harness.paths import ROOT
from harness.product import run_concurrently

CACHE = """import ctypes, cudaledger, sys, time
create = ctypes.CDLL("libcusparse.so.12").cusparseCreateMatDescr
with cudaledger.keeping("a cache"):
    for step in range(100):
        for _ in range(int(sys.argv[1])): create(ctypes.byref(ctypes.c_void_p()))
        time.sleep(0.04)
"""


@pytest.mark.parametrize(
    ("scenario", "sentences"),
    [
        ("sparse_analysis", ["1 cuSPARSE csrilu02 analysis object", "with cusparseDestroyCsrilu02Info."]),
        ("cufft_memory", ["(by cufftXtMalloc)", "Free it with cufftXtFree."]),
        ("npp_memory", ["Free it with nppiFree."]),
        ("nccl_objects", ["Free it with ncclMemFree.", "with ncclCommDeregister."]),
        (
            "video_decoder",
            ["It owns 1 allocation inside the driver", "with cuvidDestroyDecoder."],
        ),
    ],
)
def test_advice_names_the_librarys_own_call(scenario, sentences, program, run_and_report):
    text = run_and_report([program(f"scenarios/static/objects/{scenario}")]).stderr
    assert [sentence for sentence in sentences if sentence not in text] == [], text
    assert "with cudaFree" not in text


def test_one_call_into_an_unknown_library_is_one_finding(program, run_and_report):
    command = [program("programs/plugin_host"), f"load={program('programs/libengine.so')}", "call=Work"]
    outcome = run_and_report(command)
    assert "2 device buffers, 4.0 MiB" in outcome.stderr
    assert "The same call also left 1 " in outcome.stderr
    assert "Made inside libengine.so. Destroy what this call into it returned." in outcome.stderr
    assert "Release " not in outcome.stderr
    assert "SUMMARY: 1 finding" in outcome.stderr
    (descriptor,) = [site for site in outcome.process["sites"] if site["kind"] == "library_object"]
    assert (descriptor["status"], descriptor["held_by"]) == ("held", "libengine.so")
    assert "with cuMemFree" in run_and_report(command, options=["--mine", "libengine"]).stderr


def test_kept_descriptors_are_a_finding_only_beyond_the_size_of_a_cache(product, tmp_path):
    def run(each_step):
        (work := tmp_path / each_step).mkdir()
        return product.run(
            [sys.executable, "-B", "-c", CACHE, each_step], work, env={"PYTHONPATH": str(ROOT / "python")}
        )

    outcomes = run_concurrently(run, ["50", "400"])
    trends = [
        site["trend"]
        for each in outcomes.values()
        for site in each.process["sites"]
        if site["kind"] == "library_object"
    ]
    assert trends == ["flat", "growing"]
