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

from harness.puppet import PLUGIN, SERVICE, Puppet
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


class Workshop:
    """Builds `app` in a folder of its own, runs it without saving symbols, and reads the ledger."""

    def __init__(self, product, root):
        self.product, self.root = product, root
        self.folder, self.ledgers = root / "work", root / "ledgers"
        self.app = self.folder / "app"
        self.folder.mkdir()

    def do(self, *command):
        program = shutil.which(command[0]) or missing(command[0])
        done = subprocess.run([program, *command[1:]], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def build(self, *flags, compiler="c++", output="app", object_file="app.o", header=HEADER):
        (self.folder / "rig.h").write_text(header)
        (self.folder / "app.cc").write_text(SOURCE)
        self.do(compiler, "-O1", "-g", *flags, "-c", "app.cc", "-o", object_file)
        build_id = f"0x{BUILD_ID}" if (output, header) == ("app", HEADER) else "sha1"
        driver = self.product.sim / "libcuda.so.1"
        self.do(compiler, f"-Wl,--build-id={build_id}", object_file, driver, "-o", output)

    def separate(self, *, link=True):
        self.do("objcopy", "--only-keep-debug", "app", "app.debug")
        self.do("objcopy", "--strip-all", *["--add-gnu-debuglink=app.debug"] * link, "app")

    def share(self, recorded, *flags, header=HEADER):
        """Build two programs, and have dwz move what they share into `common`."""
        for output in ("app", "twin"):
            self.build(output=output, header=header)
        self.do("dwz", *flags, "-m", "common", "-M", recorded, "app", "twin")

    def pack(self, packer):
        self.do(packer, "-e", "app", "-o", "app.dwp")
        (self.folder / "app.dwo").unlink()

    def move(self, name, to):
        """Move a file to a path in the test's folder, and return that."""
        (self.root / to).parent.mkdir(parents=True, exist_ok=True)
        return (self.folder / name).rename(self.root / to)

    def on_board(self, name):
        return self.move(name, f"board{self.folder}/{name}")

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
def shop(product, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().startswith("debuginfod_")]:
        monkeypatch.delenv(name)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    yield Workshop(product, tmp_path)
    assert list((tmp_path / "temporary").iterdir()) == []


def section_offset(shop, file, name):
    return int(re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+)", shop.do("readelf", "-SW", file))[1], 16)


@pytest.mark.parametrize("file", ["app", "app.debug", "app.dwo"])
def test_zstd(file, shop):
    shop.build(*["-gsplit-dwarf"] * (file == "app.dwo"))
    if file == "app.debug":
        shop.separate()
    if "zstd" not in shop.do("objcopy", "--help"):
        missing("binutils 2.40 or later")
    shop.do("objcopy", "--compress-debug-sections=zstd", file)
    assert "ZSTD" in shop.do("readelf", "-tW", file)
    shop.run()
    assert shop.read() == (LINES, "")


@pytest.mark.parametrize(
    ("flags", "section", "start"),
    [(["zlib"], ".debug_info", 99), (["zlib"], ".debug_str", 99), ([], ".debug_info", 0xFFFFFFF5)],
    ids=["unknown compression", "only the strings", "damaged"],
)
def test_debug_info_that_cannot_be_read_is_not_called_absent(flags, section, start, shop):
    shop.build()
    shop.do("objcopy", *(f"--compress-debug-sections={flag}" for flag in flags), "app")
    content = bytearray(shop.app.read_bytes())
    struct.pack_into("<I", content, section_offset(shop, "app", section), start)
    shop.app.write_bytes(content)
    shop.run()
    places, notes = shop.read()
    assert places[:2] == NAMES
    assert f"present in {shop.app} but cannot be read" in notes
    assert "-g" not in notes.replace(str(shop.root), "")


def test_a_missing_debug_file_is_named(shop):
    shop.build()
    shop.separate()
    shop.move("app.debug", "far/app.debug")
    shop.run()
    _, notes = shop.read()
    assert "app.debug of this build was not found" in notes
    assert "compile with -g" not in notes
    assert shop.read("--debug-dir", shop.root / "far") == (LINES, "")


def test_absolute_links_stay_inside_the_sysroot(shop):
    shop.build()
    shop.separate()
    shop.run()
    shop.on_board("app")
    shop.move("app.debug", "board/opt/symbols/elsewhere")
    link = shop.root / f"board/usr/lib/debug/.build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"
    link.parent.mkdir(parents=True)
    link.symlink_to("/opt/symbols/elsewhere")
    assert shop.read("--sysroot", shop.root / "board") == (LINES, "")


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]], ids=["gnu", "dwarf5"])
@pytest.mark.parametrize(
    ("recorded", "place", "option"),
    [
        ("/usr/lib/debug/.dwz/rig/common", "board/usr/lib/debug/.dwz/rig/common", "--sysroot"),
        ("/usr/lib/debug/.dwz/rig/common", "board/.dwz/rig/common", "--debug-dir"),
        ("../.dwz/common", "board/common", "--debug-dir"),
    ],
)
def test_dwz(recorded, place, option, flags, shop):
    shop.share(recorded, *flags)
    shop.separate()
    shop.run()
    shop.move("common", place)
    _, notes = shop.read()
    assert f"dwz file {recorded} of this build was not found" in notes
    shop.on_board("app")
    shop.on_board("app.debug")
    assert shop.read(option, shop.root / "board") == (LINES, "")


def test_another_builds_dwz_file_gives_no_names(shop):
    shop.share(shop.folder / "common", header=HEADER.replace("padding_1,", "") + "// Another build.")
    other = (shop.folder / "common").read_bytes()
    shop.share(shop.folder / "common")
    shop.run()
    assert shop.read() == (LINES, "")
    shop.on_board("common")
    (shop.folder / "common").write_bytes(other)
    places, notes = shop.read()
    assert places[:2] == NAMES
    assert "dwz file" in notes
    assert shop.read("--sysroot", shop.root / "board") == (LINES, "")


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
@pytest.mark.parametrize("absolute", [False, True], ids=["relative", "absolute"])
@pytest.mark.parametrize("option", ["--sysroot", "--debug-dir"])
def test_dwo_files_that_were_moved(option, absolute, compiler, shop):
    (shop.folder / "objects").mkdir()
    object_file = (shop.folder if absolute else Path()) / "objects/app.o"
    shop.build("-gsplit-dwarf", compiler=compiler, object_file=object_file)
    shop.run()
    shop.move("app", f"board{shop.folder}/app" if option == "--sysroot" else "board/bin/app")
    shop.move("objects", f"board{shop.folder}/objects" if option == "--sysroot" else "board/objects")
    folders = [option, shop.root / "board"] + [option, shop.root / "board/bin"] * (option == "--debug-dir")
    assert shop.read(*folders) == (LINES, "")


@pytest.mark.parametrize(
    ("compiler", "version", "packer"), [("c++", "-gdwarf-4", "dwp"), ("clang++", "-gdwarf-5", "llvm-dwp")]
)
@pytest.mark.parametrize("layout", ["beside", "stripped", "sysroot", "debug-dir"])
def test_dwp(layout, compiler, version, packer, shop):
    shop.build("-gsplit-dwarf", version, compiler=compiler)
    shop.pack(find_program(packer))
    options = []
    if layout == "stripped":
        shop.separate()
    shop.run()
    if layout == "sysroot":
        shop.on_board("app")
        shop.on_board("app.dwp")
        options = ["--sysroot", shop.root / "board"]
    if layout == "debug-dir":
        options = ["--debug-dir", shop.move("app.dwp", "far/app.dwp").parent]
    assert shop.read(*options) == (LINES, "")


def test_another_builds_dwp_is_passed_over(shop):
    shop.build("-gsplit-dwarf", "-gdwarf-4", header=HEADER.replace("padding_1,", ""))
    shop.pack("dwp")
    other = (shop.folder / "app.dwp").read_bytes()
    shop.build("-gsplit-dwarf", "-gdwarf-4")
    shop.pack("dwp")
    shop.run()
    right = shop.move("app.dwp", "far/app.dwp")
    (shop.folder / "app.dwp").write_bytes(other)
    places, notes = shop.read()
    assert places[0] == NAMES[0]
    assert "nor a .dwp file of this build" in notes
    assert shop.read("--debug-dir", right.parent) == (LINES, "")


def test_run_holds_a_dwp_through_a_redeploy(shop):
    inlined = SERVICE.replace("static void Cache", "static inline __attribute__((always_inline)) void Cache")
    (shop.folder / "app.c").write_text(inlined)
    (shop.folder / "plugin.c").write_text(PLUGIN)
    shop.do("cc", "-gdwarf-4", "-gsplit-dwarf", "-c", "app.c")
    shop.do("cc", "-Wl,--build-id", "app.o", "plugin.c", shop.product.sim / "libcuda.so.1", "-o", "app")
    shop.pack("dwp")
    puppet = Puppet(shop.product, shop.root)
    shop.folder.rename(puppet.program.parent).joinpath("app").rename(puppet.program)
    puppet.program.with_name("app.dwp").rename(puppet.program.with_suffix(".dwp"))
    with puppet.start("start", before=[shop.product.tool, "run", "--"], preload=False) as service:
        puppet.remove()
        service.do("cache")
        report = service.finish()
    stop_if_elfutils_is_old(report)
    assert re.search(r"in Cache .*app.c:10", report)


@pytest.mark.parametrize("kept", [["_Z5Startv", "main"], ["main", "_start"]], ids=["all", "neighbours"])
def test_mini_debug_info(kept, shop):
    shop.build()
    shop.do("objcopy", "--only-keep-debug", "app", "mini")
    shop.do("objcopy", "--strip-all", *(f"--keep-symbol={name}" for name in [*kept, "frame_dummy"]), "mini")
    shop.do("xz", "mini")
    shop.do("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", "app")
    shop.run()
    # frame_dummy has no size, and comes just before Start.
    assert shop.read()[0][:2] == [NAMES[0] if "_Z5Startv" in kept else (None, None), NAMES[1]]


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
def server(shop, monkeypatch):
    if not find_library("debuginfod"):
        missing("libdebuginfod")
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(shop.root / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.closing.set()
        server.shutdown()


def publish(shop, server, name):
    build_id = re.search(r"Build ID: (\w+)", shop.do("readelf", "-n", name))[1]
    server.files[build_id] = shop.move(name, f"served/{name}").read_bytes()


def test_debuginfod_gives_debug_and_dwz_files_only_when_it_is_named(shop, server, monkeypatch):
    shop.share("/usr/lib/debug/.dwz/rig/common")
    shop.separate()
    publish(shop, server, "app.debug")
    publish(shop, server, "common")
    shop.run()
    with monkeypatch.context() as without:
        without.delenv("DEBUGINFOD_URLS")
        assert shop.read()[0][0] == (None, None)
    assert server.asked == []
    assert shop.read() == (LINES, "")
    shop.app.unlink()
    assert shop.read() == (LINES, "")


def test_debuginfod_is_not_asked_for_what_is_on_disk(shop, server):
    shop.build()
    shop.run()
    assert shop.read() == (LINES, "")
    assert not any(BUILD_ID in path for path in server.asked)


def test_a_servers_file_of_another_build_is_not_used(shop, server):
    shop.build(output="twin")
    server.files[BUILD_ID] = (shop.folder / "twin").read_bytes()
    shop.build()
    shop.do("strip", "--strip-debug", "app")
    shop.run()
    assert shop.read()[0][:2] == NAMES
    assert f"/buildid/{BUILD_ID}/debuginfo" in server.asked


def test_run_saves_what_it_downloaded(shop, server, monkeypatch):
    shop.build()
    shop.separate()
    publish(shop, server, "app.debug")
    # The shell waits until `run` has saved the little that the stripped program tells.
    script = f"{shop.app}; until grep -qs attached {shop.ledgers}/*; do sleep 0.05; done"
    assert "rig.h:4" in shop.product.run(["sh", "-c", script], shop.root).stderr
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert shop.read() == (LINES, "")


def test_the_summary_at_exit_asks_no_server(shop, server):
    shop.build()
    shop.separate()
    publish(shop, server, "app.debug")
    server.silent = True
    assert "app.debug of this build was not found" in shop.run(CUDALEDGER_QUIET="0").stderr
    assert server.asked == []
    server.silent = False
    assert shop.read() == (LINES, "")


def test_a_silent_server_is_asked_once(shop, server, monkeypatch):
    shop.build()
    shop.separate()
    publish(shop, server, "app.debug")
    shop.run()
    server.silent = True
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    assert "debuginfod failed: timed out" in shop.read()[1]
    assert len(server.asked) == 1


def test_without_libdebuginfod_the_report_says_so(shop, server, monkeypatch):
    shop.build()
    shop.separate()
    publish(shop, server, "app.debug")
    shop.run()
    (shop.root / "libdebuginfod.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(shop.root))
    assert "install libdebuginfod" in shop.read()[1]


def test_a_server_that_is_down_is_no_reason_to_recompile(shop, server, monkeypatch):
    shop.build()
    shop.do("strip", "--strip-debug", "app")
    shop.run()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{closed.getsockname()[1]}")
        _, notes = shop.read()
    assert "debuginfod failed" in notes
    assert "compile with -g" not in notes
