"""The catalog agrees with whichever of the libraries' headers are installed.

LIBRARY_HEADERS may name one more folder to look in first.
"""

import os
import re
import subprocess
from functools import cache

import pytest

from harness import catalog

# By a file of the catalog: the headers, and how the names of its calls begin.
HEADERS = {
    "cublas": ("cublas_v2.h cublasXt.h", "cublas"),
    "cublaslt": ("cublasLt.h", "cublasLt"),
    "cudnn": ("cudnn.h", "cudnn"),
    "cufft": ("cufftXt.h", "cufft"),
    "cufile": ("cufile.h", "cuFile"),
    "curand": ("curand.h", "curand"),
    "cusolver": ("cusolverDn.h cusolverSp.h cusolverRf.h cusolverSp_LOWLEVEL_PREVIEW.h", "cusolver"),
    "cusolvermg": ("cusolverMg.h", "cusolverMg"),
    "cusparse": ("cusparse.h", "cusparse"),
    "cutensor": ("cutensor.h", "cutensor"),
    "cutensormg": ("cutensorMg.h", "cutensorMg"),
    "nccl": ("nccl.h", "nccl"),
    "nppi": ("npp.h", "nppi"),
    "npps": ("npp.h", "npps"),
    "nvdec": ("ffnvcodec/dynlink_cuda.h ffnvcodec/dynlink_nvcuvid.h", "cuvid"),
    "nvjitlink": ("nvJitLink.h", "__nvJitLink"),
    "nvjpeg": ("nvjpeg.h", "nvjpeg"),
    "nvrtc": ("nvrtc.h", "nvrtc"),
    "runtime": ("cuda_runtime_api.h", "no call that creates is hooked"),
}
MAKES_OR_ENDS = re.compile(
    r"Create(?!Status)|Destroy|_create|_destroy|Malloc|MemAlloc|[rR]egister|[mM]apVideo|SetUp|Driver(Open|Close)"
    r"|Comm(Init|Split|Shrink|Grow|Abort)"
)
FLOATING = re.compile(r"(const )?(float|double|cuComplex|cuDoubleComplex|__half) \w+$")
ATTRIBUTES = re.compile(r"__attribute__ *\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)|\[\[.*?]]")
# ffnvcodec declares types, each named after its call with a t before it.
DECLARATION = re.compile(r"(\w[\s*]+)(?:t(?=cuvid))?(\w+)\s*\(([^(){};]*)\)\s*;")


@cache
def preprocessed(headers, include):
    folders = [f"-I{folder}" for folder in (os.environ.get("LIBRARY_HEADERS"), include) if folder]
    source = "".join(f"#include <{header}>\n" for header in headers.split())
    done = subprocess.run(
        ["cc", "-E", "-P", "-x", "c++", *folders, "-"], input=source, text=True, capture_output=True
    )
    return ATTRIBUTES.sub("", done.stdout) if done.returncode == 0 else None


@pytest.fixture
def header_text(cuda_include):
    return lambda headers: preprocessed(headers, cuda_include) or pytest.skip(f"needs {headers}")


def calls_in(text):
    """Give each call's result and those of its parameters that are not of floating point."""
    calls = {}
    for result, name, listed in DECLARATION.findall(re.sub(r"\breturn\b[^;]*", "", text)):
        parameters = [" ".join(each.split()) for each in listed.split(",")]
        calls[name] = (
            result,
            [each for each in parameters if each not in ("", "void") and not FLOATING.match(each)],
        )
    return calls


def hooks_of(file):
    return [row for row in catalog.rows("hook") + catalog.rows("entry") if row["file"] == file]


@pytest.mark.parametrize("file", HEADERS)
def test_every_call_that_makes_or_ends_something_is_hooked_or_listed(file, header_text):
    headers, prefix = HEADERS[file]
    wanted = {
        name
        for name in calls_in(header_text(headers))
        if name.startswith(prefix) and MAKES_OR_ENDS.search(name)
    }
    assert wanted or file == "runtime"
    assert wanted - {row["symbol"] for row in catalog.rows("hook") + catalog.rows("untracked")} == set()


@pytest.mark.parametrize("file", HEADERS)
def test_rows_have_the_headers_signatures(file, header_text):
    text = header_text(HEADERS[file][0])
    calls = calls_in(text)
    rows = [row for row in hooks_of(file) if row["symbol"] in calls]
    assert rows
    for row in rows:
        result, parameters = calls[row["symbol"]]
        assert int(re.search(r"\d+", row["words"])[0]) == len(parameters), row
        assert ("Structure" in row["words"]) == any(
            re.match(r"ncclUniqueId \w", each) for each in parameters
        ), row
        assert ("returns_pointer" in row["more"]) == ("*" in result), row
        if row["action"] == "kHandsOut" or not parameters:
            continue
        subject = parameters[int(row["argument"])].replace("cusparseConst", "cusparse")
        if row["action"].startswith("kCreates") or row["action"] == "kReleasesThroughPointer":
            assert "*" in subject, row
        if re.search(rf"\b{row['kind']}\b", text):
            assert row["kind"] in subject, row


def test_slots_of_the_encoders_table(header_text):
    text = header_text("ffnvcodec/nvEncodeAPI.h")
    body = re.search(r"uint32_t reserved;([^{}]*nvEncOpenEncodeSession;[^{}]*)}", text)[1]
    slots = {name: slot for slot, name in enumerate(re.findall(r"(\w+);", body), 1)}
    for row in catalog.rows("entry"):
        type_name = re.search(rf"(\w+) {row['name']};", body)[1]
        parameters = re.search(rf"{type_name}\) *\((.*?)\)", text)[1]
        assert (int(row["slot"]), int(row["words"])) == (slots[row["name"]], parameters.count(",") + 1)
