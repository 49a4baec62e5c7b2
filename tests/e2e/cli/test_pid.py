"""--pid finds a process's ledger and binaries through /proc, or says why it cannot."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.product import QUIET
from harness.report import blamed_lines

LINES = {"Start": 9, "Cache": 10, "Plugin": 3}
CONTAINER = ["unshare", "--map-root-user", "--mount", "--uts", "--pid", "--fork", "--mount-proc"]


def error_of(product, *arguments):
    done = product.cli(*map(str, arguments))
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def follows_mappings(pid):
    return any(link.exists() for link in Path(f"/proc/{pid}/map_files").iterdir())


def test_report_snapshot_and_watch(scripted, product, tmp_path):
    with scripted.start("start cache plugin") as service:
        pid = str(service.pid)
        (process,) = product.report("--pid", pid)
        assert (process["state"], process["ledger"], blamed_lines(process)) == (
            "running",
            str(scripted.ledger),
            LINES,
        )
        assert "Cache" in product.cli("watch", "--pid", pid, "--count", "1").stdout
        scripted.ledger.rename(tmp_path / "any name")
        assert product.cli("snapshot", "--pid", pid, "-o", tmp_path / "copy").returncode == 0
        assert "running process" in error_of(
            product, "snapshot", tmp_path / "copy", "-o", tmp_path / "any name"
        )
    assert blamed_lines(product.report(tmp_path / "copy")[0]) == LINES


def test_deleted_ledger_and_libraries(scripted, product):
    with scripted.start("start cache plugin") as service:
        scripted.remove()
        scripted.ledger.unlink()
        if follows_mappings(service.pid):
            assert blamed_lines(product.report("--pid", str(service.pid))[0]) == LINES
        else:
            assert "was deleted" in error_of(product, "report", "--pid", service.pid)


@pytest.fixture
def container(tmp_path):
    """Give the words that start the service as pid 1 of the host "box", from a folder that only it sees."""
    if not shutil.which("unshare") or subprocess.run([*CONTAINER, "true"], capture_output=True).returncode:
        pytest.skip("needs mount and PID namespaces")
    (tmp_path / "inside").mkdir()
    script = 'hostname box && mount -t tmpfs none "$0" && cp "$(dirname "$3")"/* "$0"'
    return [*CONTAINER, "sh", "-c", script + ' && exec "$1" "$2" "$0/service"', tmp_path / "inside"]


def test_a_containers_ledger_in_a_folder_of_the_host(scripted, product, container, tmp_path):
    with scripted.start("start cache plugin", before=container) as service:
        (process,) = product.report(scripted.ledgers)
        assert (process["state"], process["pid"], blamed_lines(process)) == ("running", 1, LINES)
        (here,) = Path(f"/proc/{service.child.pid}/task/{service.child.pid}/children").read_text().split()
        assert process["notes"] == [f"This is pid 1 in its container, and pid {here} here."]
        service.finish()
    scripted.ledger.unlink()

    with scripted.start("start cache", before=container, env=QUIET) as service:
        service.finish()
    assert "service cannot be found" in product.cli("report", scripted.ledgers).stdout
    shutil.copy(sys.executable, tmp_path / "inside" / "service")
    assert "service is not the build that ran on box" in product.cli("report", scripted.ledgers).stdout


def test_a_container_with_files_of_its_own(scripted, product, container, tmp_path):
    variables = {"CUDALEDGER_OUTPUT": str(tmp_path / "inside")}
    with scripted.start("start cache plugin", before=container, env=variables) as service:
        assert (service.pid, os.listdir(tmp_path / "inside")) == (1, [])
        (process,) = product.report("--pid", str(service.child.pid))
        assert (process["state"], blamed_lines(process)) == ("running", LINES)
        assert any("container" in note for note in process["notes"])


def test_a_launchers_pid_selects_its_descendants(scripted, product, tmp_path):
    with scripted.start("start") as first, scripted.start("start cache") as second:
        pids = {first.pid, second.pid}
        assert {process["pid"] for process in product.report("--pid", str(os.getpid()))} == pids
        message = error_of(product, "snapshot", "--pid", os.getpid(), "-o", tmp_path / "copy")
        assert all(str(pid) in message for pid in pids)


def test_each_error_names_its_cause(scripted, product):
    assert "no such process" in error_of(product, "report", "--pid", 2**22 + 1)
    assert "--pid" in error_of(product, "report", "--pid", 0)
    assert "--pid" in error_of(product, "report", "--pid", 1, "some.ledger")
    assert "--pid" in error_of(product, "snapshot", "-o", "copy")
    with scripted.start("idle") as service:
        assert "no CUDA call yet" in error_of(product, "report", "--pid", service.pid)
    with scripted.start("start", preload=False) as service:
        assert "not under the preload" in error_of(product, "watch", "--pid", service.pid)


def test_a_process_without_ptrace_permission(product):
    # It makes itself undumpable, which hides it from all who lack CAP_SYS_PTRACE.
    script = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); print(flush=True); input()"
    without_capabilities = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if without_capabilities and (
        not shutil.which("setpriv") or subprocess.run([*without_capabilities, "true"]).returncode
    ):
        pytest.skip("root cannot give up its capabilities here")
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as own:
        own.stdout.readline()
        line = [*without_capabilities, product.tool, "report", "--pid", str(own.pid)]
        done = subprocess.run(line, capture_output=True, text=True)
        own.communicate(b"\n")
    assert (done.returncode, "no permission" in done.stderr) == (2, True)
