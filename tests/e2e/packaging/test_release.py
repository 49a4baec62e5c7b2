"""The packages of scripts/release.sh, unpacked outside the checkout and run on an old glibc."""

import json
import re
import subprocess
import sys

import pytest

from harness.expectations import differences
from harness.paths import FIXTURES
from harness.product import execute
from harness.scenario import find_scenario

NEWEST_GLIBC = (2, 27)
NEWEST_LIBGCC = 7
NEEDED = r"lib(c|m|dl|rt|pthread|gcc_s)\.so\.\d|ld-linux.*"
BINARIES = (
    "bin/cudaledger",
    "lib/libcudaledger.so",
    "lib/libcudaledger_heap.so",
    "lib/libcudaledger_attach.so",
)
BUNDLED = """abseil elfutils fmtlib libcli11 libiberty libprotozero libstdc++ libunwind libzstd nlohmann
    xz-utils zlib"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module", params=["x86_64", "aarch64"])
def processor(request):
    return request.param


@pytest.fixture(scope="module")
def dist(pytestconfig):
    return pytestconfig.option.dist_dir or pytest.skip("scripts/release.sh runs these")


@pytest.fixture(scope="module", params=["archive", "deb", "wheel"])
def prefix(request, dist, processor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    if request.param == "deb":
        (package,) = dist.glob(f"*_{'amd64' if processor == 'x86_64' else 'arm64'}.deb")
        output_of("dpkg-deb", "--extract", package, folder)
        return folder / "usr"
    if request.param == "wheel":
        (package,) = dist.glob(f"*_{processor}.whl")
        install = [
            "install",
            "--no-index",
            "--no-deps",
            "--target",
            folder,
            "--platform",
            f"manylinux2014_{processor}",
        ]
        output_of(dist.parent / "wheel-tools/bin/python", "-m", "pip", *install, package)
        (folder / "lib").symlink_to("libexec")
        return folder
    (package,) = dist.glob(f"*-{processor}.tar.gz")
    output_of("tar", "-xf", package, "-C", folder, "--strip-components=1")
    return folder


@pytest.mark.parametrize("binary", BINARIES)
def test_needs_only_an_old_glibc(prefix, binary):
    text = output_of("readelf", "-W", "--dynamic", "--version-info", prefix / binary)
    versions = [tuple(map(int, version.split("."))) for version in re.findall(r"GLIBC_([\d.]+)", text)]
    assert max(versions, default=NEWEST_GLIBC) <= NEWEST_GLIBC
    assert all(int(major) <= NEWEST_LIBGCC for major in re.findall(r"GCC_(\d+)", text))
    assert [name for name in re.findall(r"\(NEEDED\).*\[(.*)]", text) if not re.fullmatch(NEEDED, name)] == []
    assert not re.search("RPATH|RUNPATH|GLIBC_ABI|GLIBC_PRIVATE", text)


def test_libunwind_stays_inside_the_preload(prefix):
    symbols = output_of("readelf", "-W", "--dyn-syms", prefix / BINARIES[1])
    assert "cuMemAlloc" in symbols
    assert not re.search(r" \d+ (_U\w+|unw_\w+|backtrace)\b", symbols)
    assert re.search(r"UND _Unwind_Backtrace", symbols)


def test_licences(prefix):
    names = " ".join(path.name for path in prefix.glob("**/third-party/*"))
    assert [library for library in BUNDLED.split() if library not in names] == []


def test_the_source_that_is_offered_is_of_the_elfutils_linked_in(prefix, dist):
    (licence,) = prefix.glob("**/third-party/elfutils_*")
    sources = output_of("tar", "-tf", dist / "cudaledger-third-party-sources.tar").split()
    assert f"./{licence.stem}.dsc" in sources
    assert any(re.fullmatch(r"\./elfutils_.*\.orig\.tar\.\w+", name) for name in sources)


@pytest.mark.parametrize("libraries", [BINARIES[1:2], BINARIES[1:3]], ids=["plain", "heap"])
def test_main_job(prefix, dist, processor, libraries, tmp_path):
    release = dist.parent / f"release-{processor}"
    root = release / f"compilers/{processor}-conda-linux-gnu"
    (gcc,) = release.glob("compilers/lib/gcc/*/*.*.*")
    search = f"LD_LIBRARY_PATH={release}/build/sim:{root}/sysroot/lib64:{gcc}"
    emulator = [f"qemu-{processor}", "-L", root / "sysroot", "-E", search]

    def run(*command):
        done = execute([*emulator, *command], {"PATH": "/usr/bin"}, tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    scenario = find_scenario("core/runtime_calls")
    preloads = ":".join(str(prefix / library) for library in libraries)
    settings = ["-E", f"LD_PRELOAD={preloads}", "-E", "CUDALEDGER_OUTPUT=ledgers", "-E", "CUDALEDGER_QUIET=1"]
    run(*settings, release / "build/scenarios/static" / scenario.name)
    processes = json.loads(run(prefix / BINARIES[0], "report", "--format", "json", "ledgers"))["processes"]
    assert differences(processes, scenario.source, scenario.expectations) == []
    (process,) = processes
    assert process["complete"]
    assert (process["host_heap"] is not None) == (len(libraries) == 2)
    assert not any("libunwind" in note for note in process["notes"])


def test_the_x86_64_wheel_in_a_virtual_environment(dist, tmp_path):
    (package,) = dist.glob("*_x86_64.whl")
    output_of(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    output_of(tmp_path / "venv/bin/pip", "install", "--no-index", package)
    env = {
        "PATH": f"{tmp_path}/venv/bin:/usr/bin",
        "LD_LIBRARY_PATH": f"{dist.parent}/release-x86_64/build/sim",
    }
    suite = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", FIXTURES / "api/plugin_suite.py"]
    alone = execute(["python", *suite, "--cudaledger"], env, tmp_path)
    assert len(re.findall(r"(?m)^ERROR \S+::test_leaks", alone.stdout)) == 3, alone.stdout
    traced = execute(["cudaledger", "run", "-o", "ledgers", "python", *suite], env, tmp_path)
    assert "plugin_suite.py:" in traced.stderr
    assert "SUMMARY:" in traced.stderr
