"""The preload needs only the C library, and exports only its hooks and the C API."""

import re
import subprocess

import pytest

from harness import catalog

NEEDED = {"libc.so.6", "libgcc_s.so.1", "libdl.so.2", "libpthread.so.0"}
LOADER = {"dlclose", "dlerror", "dlsym"}
ENDINGS = {"_Exit", "_exit", "daemon", "exit", "fexecve"}
HEAP_HOOKS = """malloc calloc realloc reallocarray free free_sized free_aligned_sized posix_memalign
    aligned_alloc memalign valloc pvalloc malloc_usable_size mmap mmap64 munmap mremap __libc_start_main"""
POOL_HOOKS = {
    "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
    "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE",
    "_ZN2at16ThreadLocalStateC1Ev",
    "_ZN2at16ThreadLocalState19setThreadLocalStateERKS0_",
    "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE",
    "_ZN3tsl12BFCAllocator13DeallocateRawEPv",
    "InitializeInjectionNvtxExtension",
}
EXECS = {"execl", "execle", "execlp", "execv", "execve", "execvp", "execvpe"}


def readelf(option, path):
    return subprocess.run(["readelf", "-W", option, path], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def hooks():
    return {row["symbol"] for row in catalog.rows("hook")}


@pytest.fixture(scope="module")
def symbols(preload):
    """Give the section and name of each dynamic symbol that is not local."""
    pattern = r"(?:GLOBAL|WEAK|UNIQUE) +\w+ +(?:\[.*\] +)?(\w+) +([^@\s]+)"
    return re.findall(pattern, readelf("--dyn-syms", preload))


def test_needed_libraries(preload):
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", readelf("--dynamic", preload)))
    assert "libc.so.6" in needed
    assert {name for name in needed - NEEDED if not name.startswith("ld-linux")} == set()


def test_no_global_is_initialised_at_run_time(preload):
    """That would slow every program's start, and wipe what an earlier constructor's calls have stored."""
    assert re.findall(r"_GLOBAL__sub_I\S*", readelf("--syms", preload)) == []


def test_exports(symbols, hooks):
    # The absolute symbols are the names of versions.
    exported = {name for section, name in symbols if section not in ("UND", "ABS")}
    assert exported == hooks | POOL_HOOKS | LOADER | ENDINGS | EXECS | {
        "__asan_default_options",
        "cudaledger_attach",
        "cudaledger_attach_self",
        "cudaledger_block_sink",
        "cudaledger_exported_calls",
        "cudaledger_heap_sink",
    }


def test_imports_no_allocator_and_nothing_of_cpp_or_cuda(symbols):
    imported = [name for section, name in symbols if section == "UND"]
    unwanted = r"_Z|__gxx_|__cxa_(?!finalize|at)|cu[A-Zd]|_U[Lxa]|(m|c|re)alloc$|free$"
    assert "mmap" in imported
    assert [name for name in imported if re.match(unwanted, name)] == []


def test_no_hook_passes_for_a_missing_library(sandbox, hooks):
    assert "found" not in sandbox.compare("plugin_host", *(f"find={name}" for name in sorted(hooks))).stdout


def test_heap_library_exports_only_the_allocators_calls(product):
    listing = readelf("--dyn-syms", product.heap)
    exported = set(re.findall(r"(?:GLOBAL|WEAK|UNIQUE) +\w+ +(?:\[.*\] +)?\d+ +(\S+)", listing))
    operators = {name for name in exported if re.match("_Z(nw|na|dl|da)", name)}
    assert len(operators) == 20
    assert exported - operators == set(HEAP_HOOKS.split())
    assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", readelf("--dynamic", product.heap))) <= NEEDED | {
        "ld-linux-x86-64.so.2"
    }
