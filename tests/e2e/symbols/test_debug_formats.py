"""Debug info is read however it was compressed, split, shared or served; if not, the report says why."""

import http.server
import os
import re
import shutil
import socket
import struct
import subprocess
import threading
from ctypes.util import find_library
from pathlib import Path

import pytest

from harness.scripted_process import PLUGIN, SERVICE, ScriptedProcess
from harness.validators import find_program, missing

# The header's inline function is what dwz moves out of two programs. Padding makes compressing worthwhile.
HEADER = """\
extern "C" int cuInit(unsigned), cuGraphCreate(void**, unsigned);
namespace rig {
struct Camera {
  __attribute__((always_inline)) int Open() { return cuGraphCreate(&graph, 0) + 1; }
  void* graph;
};
struct Padding { int PADDING; };
}
""".replace("PADDING", ", ".join(f"padding_{n}" for n in range(50)))
SOURCE = """\
#include "rig.h"
rig::Padding padding;
__attribute__((noinline)) int Start() { return rig::Camera().Open() * 3; }
int main() { return cuInit(0) + Start() - 3; }
"""
LINES = [("rig::Camera::Open()", 4), ("Start()", 3), ("main", 4)]
NAMES = [("Start()", None), ("main", None)]
BUILD_ID = "0123456789abcdef0123456789abcdef01234567"


def stop_if_elfutils_is_old(report):
    if re.search(r"elfutils \S+ does not support", report):
        assert "compile with -g" not in report
        stop = pytest.fail if os.environ.get("CUDALEDGER_TEST_REQUIRE_VALIDATORS") else pytest.skip
        stop("this build's elfutils is too old; scripts/setup.sh builds a newer one")


class AppBuilder:
    """Builds `app` in a folder of its own, runs it without saving symbols, and reads the ledger."""

    def __init__(self, product, root):
        self.product, self.root = product, root
        self.folder, self.ledgers = root / "work", root / "ledgers"
        self.app = self.folder / "app"
        self.folder.mkdir()

    def call(self, *command):
        program = shutil.which(command[0]) or missing(command[0])
        done = subprocess.run([program, *command[1:]], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def build(self, *flags, compiler="c++", output="app", object_file="app.o", header=HEADER):
        (self.folder / "rig.h").write_text(header)
        (self.folder / "app.cc").write_text(SOURCE)
        self.call(compiler, "-O1", "-g", *flags, "-c", "app.cc", "-o", object_file)
        build_id = f"0x{BUILD_ID}" if (output, header) == ("app", HEADER) else "sha1"
        driver = self.product.sim / "libcuda.so.1"
        self.call(compiler, f"-Wl,--build-id={build_id}", object_file, driver, "-o", output)

    def split_debug_file(self, *, link=True):
        self.call("objcopy", "--only-keep-debug", "app", "app.debug")
        self.call("objcopy", "--strip-all", *["--add-gnu-debuglink=app.debug"] * link, "app")

    def build_with_dwz(self, recorded, *flags, header=HEADER):
        """Build two programs, and have dwz move what they share into `common`."""
        for output in ("app", "other"):
            self.build(output=output, header=header)
        self.call("dwz", *flags, "-m", "common", "-M", recorded, "app", "other")

    def pack_dwp(self, packer):
        self.call(packer, "-e", "app", "-o", "app.dwp")
        (self.folder / "app.dwo").unlink()

    def move(self, name, to):
        """Move a file to a path in the test's folder, and return that."""
        (self.root / to).parent.mkdir(parents=True, exist_ok=True)
        return (self.folder / name).rename(self.root / to)

    def move_to_sysroot(self, name):
        return self.move(name, f"sysroot{self.folder}/{name}")

    def run(self, **variables):
        variables |= {"CUDALEDGER_OUTPUT": str(self.ledgers), "LD_PRELOAD": str(self.product.preload)}
        done = self.product.run_alone([self.app], self.root, env={"CUDALEDGER_QUIET": "1"} | variables)
        assert done.returncode == 0
        return done

    def read(self, *options):
        """Return the first three frames' functions and lines, and the notes as one text."""
        (process,) = self.product.report(*options, self.ledgers)
        notes = "\n".join(process["notes"])
        stop_if_elfutils_is_old(notes)
        return [(frame["function"], frame["line"]) for frame in process["sites"][0]["frames"][:3]], notes


@pytest.fixture
def builder(product, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().startswith("debuginfod_")]:
        monkeypatch.delenv(name)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    yield AppBuilder(product, tmp_path)
    assert list((tmp_path / "temporary").iterdir()) == []


def section_offset(builder, file, name):
    return int(re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+)", builder.call("readelf", "-SW", file))[1], 16)


@pytest.mark.parametrize("file", ["app", "app.debug", "app.dwo"])
def test_zstd(file, builder):
    builder.build(*["-gsplit-dwarf"] * (file == "app.dwo"))
    if file == "app.debug":
        builder.split_debug_file()
    if "zstd" not in builder.call("objcopy", "--help"):
        missing("binutils 2.40 or later")
    builder.call("objcopy", "--compress-debug-sections=zstd", file)
    assert "ZSTD" in builder.call("readelf", "-tW", file)
    builder.run()
    assert builder.read() == (LINES, "")


@pytest.mark.parametrize(
    ("flags", "section", "start"),
    [(["zlib"], ".debug_info", 99), (["zlib"], ".debug_str", 99), ([], ".debug_info", 0xFFFFFFF5)],
    ids=["unknown compression", "only the strings", "damaged"],
)
def test_debug_info_that_cannot_be_read_is_not_called_absent(flags, section, start, builder):
    builder.build()
    builder.call("objcopy", *(f"--compress-debug-sections={flag}" for flag in flags), "app")
    content = bytearray(builder.app.read_bytes())
    struct.pack_into("<I", content, section_offset(builder, "app", section), start)
    builder.app.write_bytes(content)
    builder.run()
    places, notes = builder.read()
    assert places[:2] == NAMES
    assert f"present in {builder.app} but cannot be read" in notes
    assert "-g" not in notes.replace(str(builder.root), "")


def test_a_missing_debug_file_is_named(builder):
    builder.build()
    builder.split_debug_file()
    builder.move("app.debug", "far/app.debug")
    builder.run()
    _, notes = builder.read()
    assert "app.debug of this build was not found" in notes
    assert "compile with -g" not in notes
    assert builder.read("--debug-dir", builder.root / "far") == (LINES, "")


def test_absolute_links_stay_inside_the_sysroot(builder):
    builder.build()
    builder.split_debug_file()
    builder.run()
    builder.move_to_sysroot("app")
    builder.move("app.debug", "sysroot/opt/symbols/elsewhere")
    link = builder.root / f"sysroot/usr/lib/debug/.build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"
    link.parent.mkdir(parents=True)
    link.symlink_to("/opt/symbols/elsewhere")
    assert builder.read("--sysroot", builder.root / "sysroot") == (LINES, "")


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]], ids=["gnu", "dwarf5"])
@pytest.mark.parametrize(
    ("recorded", "place", "option"),
    [
        ("/usr/lib/debug/.dwz/rig/common", "sysroot/usr/lib/debug/.dwz/rig/common", "--sysroot"),
        ("/usr/lib/debug/.dwz/rig/common", "sysroot/.dwz/rig/common", "--debug-dir"),
        ("../.dwz/common", "sysroot/common", "--debug-dir"),
    ],
)
def test_dwz(recorded, place, option, flags, builder):
    builder.build_with_dwz(recorded, *flags)
    builder.split_debug_file()
    builder.run()
    builder.move("common", place)
    _, notes = builder.read()
    assert f"dwz file {recorded} of this build was not found" in notes
    builder.move_to_sysroot("app")
    builder.move_to_sysroot("app.debug")
    assert builder.read(option, builder.root / "sysroot") == (LINES, "")


def test_another_builds_dwz_file_gives_no_names(builder):
    builder.build_with_dwz(
        builder.folder / "common", header=HEADER.replace("padding_1,", "") + "// Another build."
    )
    other = (builder.folder / "common").read_bytes()
    builder.build_with_dwz(builder.folder / "common")
    builder.run()
    assert builder.read() == (LINES, "")
    builder.move_to_sysroot("common")
    (builder.folder / "common").write_bytes(other)
    places, notes = builder.read()
    assert places[:2] == NAMES
    assert "dwz file" in notes
    assert builder.read("--sysroot", builder.root / "sysroot") == (LINES, "")


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
@pytest.mark.parametrize("absolute", [False, True], ids=["relative", "absolute"])
@pytest.mark.parametrize("option", ["--sysroot", "--debug-dir"])
def test_dwo_files_that_were_moved(option, absolute, compiler, builder):
    (builder.folder / "objects").mkdir()
    object_file = (builder.folder if absolute else Path()) / "objects/app.o"
    builder.build("-gsplit-dwarf", compiler=compiler, object_file=object_file)
    builder.run()
    builder.move("app", f"sysroot{builder.folder}/app" if option == "--sysroot" else "sysroot/bin/app")
    builder.move(
        "objects", f"sysroot{builder.folder}/objects" if option == "--sysroot" else "sysroot/objects"
    )
    folders = [option, builder.root / "sysroot"] + [option, builder.root / "sysroot/bin"] * (
        option == "--debug-dir"
    )
    assert builder.read(*folders) == (LINES, "")


@pytest.mark.parametrize(
    ("compiler", "version", "packer"), [("c++", "-gdwarf-4", "dwp"), ("clang++", "-gdwarf-5", "llvm-dwp")]
)
@pytest.mark.parametrize("layout", ["beside", "stripped", "sysroot", "debug-dir"])
def test_dwp(layout, compiler, version, packer, builder):
    builder.build("-gsplit-dwarf", version, compiler=compiler)
    builder.pack_dwp(find_program(packer))
    options = []
    if layout == "stripped":
        builder.split_debug_file()
    builder.run()
    if layout == "sysroot":
        builder.move_to_sysroot("app")
        builder.move_to_sysroot("app.dwp")
        options = ["--sysroot", builder.root / "sysroot"]
    if layout == "debug-dir":
        options = ["--debug-dir", builder.move("app.dwp", "far/app.dwp").parent]
    assert builder.read(*options) == (LINES, "")


def test_another_builds_dwp_is_ignored(builder):
    builder.build("-gsplit-dwarf", "-gdwarf-4", header=HEADER.replace("padding_1,", ""))
    builder.pack_dwp("dwp")
    other = (builder.folder / "app.dwp").read_bytes()
    builder.build("-gsplit-dwarf", "-gdwarf-4")
    builder.pack_dwp("dwp")
    builder.run()
    right = builder.move("app.dwp", "far/app.dwp")
    (builder.folder / "app.dwp").write_bytes(other)
    places, notes = builder.read()
    assert places[0] == NAMES[0]
    assert "nor a .dwp file of this build" in notes
    assert builder.read("--debug-dir", right.parent) == (LINES, "")


def test_run_keeps_a_dwp_open_through_a_redeploy(builder):
    inlined = SERVICE.replace("static void Cache", "static inline __attribute__((always_inline)) void Cache")
    (builder.folder / "app.c").write_text(inlined)
    (builder.folder / "plugin.c").write_text(PLUGIN)
    builder.call("cc", "-gdwarf-4", "-gsplit-dwarf", "-c", "app.c")
    builder.call(
        "cc", "-Wl,--build-id", "app.o", "plugin.c", builder.product.sim / "libcuda.so.1", "-o", "app"
    )
    builder.pack_dwp("dwp")
    scripted = ScriptedProcess(builder.product, builder.root)
    builder.folder.rename(scripted.program.parent).joinpath("app").rename(scripted.program)
    scripted.program.with_name("app.dwp").rename(scripted.program.with_suffix(".dwp"))
    with scripted.start("start", before=[builder.product.tool, "run", "--"], preload=False) as service:
        scripted.remove()
        service.do("cache")
        report = service.finish()
    stop_if_elfutils_is_old(report)
    assert re.search(r"made in  Cache .*app.c:10", report)


@pytest.mark.parametrize("kept", [["_Z5Startv", "main"], ["main", "_start"]], ids=["all", "adjacent"])
def test_mini_debug_info(kept, builder):
    builder.build()
    builder.call("objcopy", "--only-keep-debug", "app", "mini")
    builder.call(
        "objcopy", "--strip-all", *(f"--keep-symbol={name}" for name in [*kept, "frame_dummy"]), "mini"
    )
    builder.call("xz", "mini")
    builder.call("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", "app")
    builder.run()
    # frame_dummy has no size, and comes just before Start.
    assert builder.read()[0][:2] == [NAMES[0] if "_Z5Startv" in kept else (None, None), NAMES[1]]


class Server(http.server.ThreadingHTTPServer):
    """A debuginfod server on this machine. While `silent`, it never answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.asked, self.silent, self.closing = {}, [], False, threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    server: Server

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.silent:
            self.server.closing.wait()
            return
        content = self.server.files.get(self.path.removeprefix("/buildid/").removesuffix("/debuginfo"), b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def server(builder, monkeypatch):
    if not find_library("debuginfod"):
        missing("libdebuginfod")
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(builder.root / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.closing.set()
        server.shutdown()


def publish(builder, server, name):
    build_id = re.search(r"Build ID: (\w+)", builder.call("readelf", "-n", name))[1]
    server.files[build_id] = builder.move(name, f"served/{name}").read_bytes()


def test_debuginfod_gives_debug_and_dwz_files_only_when_it_is_named(builder, server, monkeypatch):
    builder.build_with_dwz("/usr/lib/debug/.dwz/rig/common")
    builder.split_debug_file()
    publish(builder, server, "app.debug")
    publish(builder, server, "common")
    builder.run()
    with monkeypatch.context() as without:
        without.delenv("DEBUGINFOD_URLS")
        assert builder.read()[0][0] == (None, None)
    assert server.asked == []
    assert builder.read() == (LINES, "")
    builder.app.unlink()
    assert builder.read() == (LINES, "")


def test_debuginfod_is_not_asked_for_what_is_on_disk(builder, server):
    builder.build()
    builder.run()
    assert builder.read() == (LINES, "")
    assert not any(BUILD_ID in path for path in server.asked)


def test_a_servers_file_of_another_build_is_not_used(builder, server):
    builder.build(output="other")
    server.files[BUILD_ID] = (builder.folder / "other").read_bytes()
    builder.build()
    builder.call("strip", "--strip-debug", "app")
    builder.run()
    assert builder.read()[0][:2] == NAMES
    assert f"/buildid/{BUILD_ID}/debuginfo" in server.asked


def test_run_saves_what_it_downloaded(builder, server, monkeypatch):
    builder.build()
    builder.split_debug_file()
    publish(builder, server, "app.debug")
    # The shell waits until `run` has saved the few symbols that the stripped program has.
    script = f"{builder.app}; until grep -qs attached {builder.ledgers}/*; do sleep 0.05; done"
    assert "rig.h:4" in builder.product.run(["sh", "-c", script], builder.root).stderr
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert builder.read() == (LINES, "")


def test_the_summary_at_exit_asks_no_server(builder, server):
    builder.build()
    builder.split_debug_file()
    publish(builder, server, "app.debug")
    server.silent = True
    assert "app.debug of this build was not found" in builder.run(CUDALEDGER_QUIET="0").stderr
    assert server.asked == []
    server.silent = False
    assert builder.read() == (LINES, "")


def test_a_silent_server_is_asked_once(builder, server, monkeypatch):
    builder.build()
    builder.split_debug_file()
    publish(builder, server, "app.debug")
    builder.run()
    server.silent = True
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    assert "debuginfod failed: timed out" in builder.read()[1]
    assert len(server.asked) == 1


def test_without_libdebuginfod_the_report_says_so(builder, server, monkeypatch):
    builder.build()
    builder.split_debug_file()
    publish(builder, server, "app.debug")
    builder.run()
    (builder.root / "libdebuginfod.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(builder.root))
    assert "install libdebuginfod" in builder.read()[1]


def test_a_server_that_is_down_is_no_reason_to_recompile(builder, server, monkeypatch):
    builder.build()
    builder.call("strip", "--strip-debug", "app")
    builder.run()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{closed.getsockname()[1]}")
        _, notes = builder.read()
    assert "debuginfod failed" in notes
    assert "compile with -g" not in notes
