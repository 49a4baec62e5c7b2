"""Attaching finds what a running program leaks from then on, refuses what it cannot do, and never does harm.

ATTACHES says how often the last test attaches.
"""

import json
import os
import platform
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness.paths import FIXTURES, ROOT
from harness.product import TIMEOUT_SECONDS
from harness.running import running
from harness.untracked import untracked

SOURCE = (FIXTURES / "attach/service.cc").read_text().splitlines()
BUSY = ["recycle", "malloc", "dlopen", "fork", "signal", "block", "compute"]
NEEDS_A_WAITING_THREAD = platform.machine() == "aarch64"
SCRIPT = """import sys, nvidia.stand_ins as stand_ins
from nvidia.lookalikes import *
pool = stand_ins.load(sys.argv[1])
def make():
    block = pool.make(1 << 20)
    arrays = {"pytorch": TensorBase(block, 1 << 20, None), "cupy": block, "xla": ArrayImpl(pool, block)}
    return arrays[sys.argv[1]]
old, doomed, new = [make() for _ in range(5)], make(), []
print("ready", flush=True)
for line in sys.stdin:
    doomed = None
    for _ in range(3): new.append(make())
    print("done", flush=True)
print("whole")
"""


def line_of(comment):
    (line,) = [number for number, text in enumerate(SOURCE, 1) if text.endswith(f"// {comment}")]
    return line


def unreleased(process):
    return {
        site["frames"][site["blame"]]["line"]: site
        for site in process["sites"]
        if site["status"] == "unreleased"
    }


@contextmanager
def starved(pid):
    """Have a process wait for a processor, so that it is slow to stop."""
    processor = {max(os.sched_getaffinity(0))}
    # In a session of its own, the kernel may give it a share of its own.
    with suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text("19")
    os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
    rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(3)]
    try:
        for each in (pid, *(rival.pid for rival in rivals)):
            os.sched_setaffinity(each, processor)
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.fixture
def service(product, program, tmp_path):
    def start(*activities, **env):
        return untracked(product, [program("programs/attach_service"), *activities], tmp_path, env)

    return start


@pytest.fixture
def attach(product, tmp_path):
    def run(target, *options, folder="ledgers"):
        done = product.cli("attach", "-o", tmp_path / folder, *options, target.pid)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def look(product):
    return lambda target, command="report": json.loads(
        product.cli(command, "--format", "json", "--pid", target.pid).stdout
    )["processes"][0]


def test_growth_is_found_at_its_line(service, attach):
    with service("leak", "recycle") as target:
        before = time.time()
        (process,) = json.loads(attach(target, "--duration", "4s", "--format", "json").stdout)["processes"]
    assert before <= process["attached_at"] <= before + 4
    assert (process["complete"], process["errors"], process["state"]) == (True, [], "unknown")
    (site,) = [site for site in process["sites"] if site["growing"]]
    assert (site["api"], site["frames"][site["blame"]]["line"]) == ("cudaMalloc", line_of("Leak"))
    assert [note[:11] for note in process["notes"]] == ["Attached at"]
    assert [context["primary"] for context in process["contexts"]] == [True]


def test_every_way_to_the_driver_is_taken_over(service, attach, look, program):
    with service("dlopen", PLUGIN=str(program("programs/libleak_1000.so"))) as target:
        attach(target)
        for activity in ("leak", "driver", "plugin"):
            target.tell(activity)
        process = look(target)
        assert process["complete"]
        assert unreleased(process).keys() > {line_of("Leak"), line_of("Driver")}
        assert [site["bytes"] for site in unreleased(process).values() if site["bytes"]] == [1000, 1000]


def test_a_reset_ends_the_adopted_context(service, attach, look):
    with service() as target:
        attach(target)
        target.tell("leak")
        target.tell("reset")
        assert [site["status"] for site in look(target)["sites"] if site["bytes"]] == ["reclaimed"]


def test_a_quiet_process_is_not_called_free_of_leaks(service, attach, product, tmp_path):
    with service() as target:
        attach(target)
    text = product.cli("report", tmp_path / "ledgers").stdout
    assert "exited with status 0" in text
    assert "What was made earlier is seen only in the totals." in text
    assert "SUMMARY: no findings." in text


def test_an_address_on_the_heap_makes_the_report_incomplete(service, attach, look):
    with service("heap") as target:
        attach(target)
        assert [(gap["type"], gap["details"]) for gap in look(target)["gaps"]] == [
            ("not_taken_over", ["cuMemAlloc"])
        ]


@pytest.mark.parametrize(
    ("activity", "duration", "conclusion", "words"),
    [
        ("unseen", "8s", "driver", "or through the calls that were missed"),
        ("heap", "4s", "unknown", "growth cannot be ruled out"),
    ],
)
def test_a_process_whose_calls_are_missed_is_not_called_flat(
    service, attach, activity, duration, conclusion, words
):
    with service(activity) as target:
        done = attach(target, "--duration", duration, "--format", "json")
    (process,) = json.loads(done.stdout)["processes"]
    assert (process["complete"], process["sites"]) == (False, [])
    assert process["conclusion"]["type"] == conclusion
    assert words in process["conclusion"]["text"]


def test_attaching_again_begins_a_new_ledger(service, attach, look, product, tmp_path):
    with service("recycle") as target:
        assert "was recorded for" in attach(target, "--duration", "0.1").stdout
        assert "has ended" in product.cli("report", "--pid", target.pid).stderr
        target.tell("leak")
        attach(target, folder="second")
        target.tell("leak")
        process = look(target)
        assert unreleased(process)[line_of("Leak")]["count"] == 1
        assert process["ledger"].startswith(str(tmp_path / "second"))
        assert "already being tracked" in product.cli("attach", target.pid).stderr


@pytest.mark.parametrize("pool", ["pytorch", "cupy", "xla"])
def test_arrays_and_their_holders(pool, product, attach, look, tmp_path):
    packages = product.sim / "site-packages"
    folders = [packages, FIXTURES / "caches/site-packages", ROOT / "python"]
    env = {"PYTHONPATH": ":".join(map(str, folders)), "CUDASIM_PACKAGES": str(packages)}
    with untracked(product, [sys.executable, "-B", "-c", SCRIPT, pool], tmp_path, env) as target:
        attach(target)
        look(target, "holders")
        target.tell("go")
        process = look(target, "holders")
    (site,) = [site for site in process["sites"] if site["kind"] == "pool_block"]
    assert (site["count"], site["frames"][site["blame"]]["line"]) == (3, 5)
    assert [holder["path"] for holder in site["holders"]] == ["new[*]"]
    if pool == "pytorch":
        assert [(each["path"], each["count"], each["bytes"]) for each in process["older_holders"]] == [
            ("old[*]", 5, 5 << 20)
        ]


@pytest.mark.skipif(NEEDS_A_WAITING_THREAD, reason="aarch64 uses only a thread that waits")
def test_a_thread_that_never_waits_is_used_and_keeps_its_registers(service, attach):
    with service() as target:
        target.tell("compute...")
        attach(target)


def test_a_sleep_lasts_as_long_as_it_would_have(product, attach, tmp_path):
    script = (
        "import ctypes, time; libc = ctypes.CDLL(None); print('ready', flush=True)\n"
        "start = time.monotonic(); assert libc.usleep(2_000_000) == 0\n"
        "assert time.monotonic() - start >= 2; print('whole')"
    )
    with untracked(product, [sys.executable, "-c", script], tmp_path) as target:
        attach(target)


@pytest.mark.skipif(NEEDS_A_WAITING_THREAD, reason="aarch64 uses no thread in epoll_wait")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_wait_goes_on_if_the_command_is_ended_during_the_stop(ending, product, tmp_path):
    script = (
        "import ctypes, select; poller = select.epoll(); poller.register(0); libc = ctypes.CDLL(None)\n"
        "print('ready', flush=True)\n"
        "assert libc.epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, -1) == 1; print('whole')"
    )
    with untracked(product, [sys.executable, "-c", script], tmp_path) as target:
        status = Path(f"/proc/{target.pid}/status")
        while "State:\tS" not in status.read_text():
            time.sleep(0.001)
        command = [product.tool, "attach", "-o", tmp_path / "ledgers", target.pid]
        with starved(target.child.pid):
            attaching = subprocess.Popen(command, start_new_session=True)
            while "TracerPid:\t0" in status.read_text() and attaching.poll() is None:
                pass
            if attaching.returncode is None:
                os.killpg(attaching.pid, ending)
            assert attaching.wait(TIMEOUT_SECONDS) in (0, -ending)


def test_without_a_safe_point_the_program_goes_on(service, product):
    with service() as target:
        target.tell("linger")
        done = product.cli("attach", target.pid)
        reason = "none of its threads waited" if NEEDS_A_WAITING_THREAD else "may have held a lock"
        assert (done.returncode, reason in done.stderr) == (2, True), done.stderr
        assert "libcudaledger" not in open(f"/proc/{target.pid}/maps").read()  # noqa: SIM115


def test_a_process_that_is_ending_gets_no_other_reason(product):
    # Giving back its memory keeps it in the process table for a while.
    script = "import sys; held = b'x' * 400_000_000; print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        child.kill()
        done = product.cli("attach", str(child.pid))
    assert (done.returncode, done.stderr.split(": ")[-1]) == (2, "it has ended\n")


def require_refusal(product, pid, words):
    done = product.cli("attach", str(pid))
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert words in product.cli("doctor", "--pid", str(pid)).stdout


def test_refusals(service, product, program, tmp_path):
    require_refusal(product, 2**22 + 1, "no such process")
    with service("block") as target:
        assert "can attach to it" in product.cli("doctor", "--pid", target.pid).stdout
        assert f"cudaledger attach {target.pid}" in product.cli("report", "--pid", target.pid).stderr
        require_refusal(product, max(map(int, os.listdir(f"/proc/{target.pid}/task"))), "that is a thread")
    with service() as target:
        target.child.send_signal(signal.SIGSTOP)
        os.waitpid(target.child.pid, os.WUNTRACED)
        require_refusal(product, target.pid, "it is stopped")
        target.child.send_signal(signal.SIGCONT)
    traced = (
        "import ctypes; ctypes.CDLL(None).ptrace(0, 0, 0, 0)\n"
        "print('ready', flush=True); open(0).read(); print('whole')"
    )
    with untracked(product, [sys.executable, "-c", traced], tmp_path) as target:
        require_refusal(product, target.pid, "is tracing it")
    with running(product, [program("programs/attach_service")], tmp_path) as launcher:
        (process,) = product.report("--pid", str(launcher.pid))
        require_refusal(product, process["pid"], "already being tracked")


def test_a_static_program_is_refused(product, tmp_path):
    source = '#include <stdio.h>\nint main() { puts("ready"); fflush(stdout); getchar(); puts("whole"); }'
    subprocess.run(
        ["cc", "-static", "-xc", "-", "-o", tmp_path / "static"], input=source, text=True, check=True
    )
    with untracked(product, [tmp_path / "static"], tmp_path) as target:
        require_refusal(product, target.pid, "linked statically")


def test_a_process_that_cannot_see_the_library_is_refused(product, tmp_path):
    hide = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*hide, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs mount namespaces")
    script = f"mount -t tmpfs none {product.preload.parent} && echo ready && cat && echo whole"
    with untracked(product, [*hide, "sh", "-c", script], tmp_path) as target:
        require_refusal(product, target.pid, "attach from inside")


def test_attaching_at_random_moments_does_no_harm(service, attach, product, tmp_path):
    rng = random.Random(1)
    left = int(os.environ.get("ATTACHES", "40"))
    while left > 0:
        activities = rng.sample(BUSY, rng.randint(1, len(BUSY))) + ["block"] * NEEDS_A_WAITING_THREAD
        with service(*activities) as target:
            if rng.random() < 0.5:
                target.tell(rng.choice(["malloc...", "compute..."]))
            for _ in range(rng.randint(0, 3)):
                time.sleep(rng.random() / 100)
                attach(target, "--duration", "1ms")
                left -= 1
            # The last command is killed at some point of its work.
            with subprocess.Popen(
                [product.tool, "attach", "-o", tmp_path / "ledgers", target.pid], stderr=subprocess.DEVNULL
            ) as last:
                time.sleep(rng.random() / 25)
                last.kill()
            # The program may end while the library is still loading.
            time.sleep(rng.choice([0, rng.random() / 50]))
            left -= 1
        shutil.rmtree(tmp_path / "ledgers", ignore_errors=True)
