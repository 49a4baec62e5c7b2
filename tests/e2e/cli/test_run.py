"""`cudaledger run`, `env` and `doctor`: statuses, signals, and commands that would lose the preload."""

import os
import shutil
import signal
import subprocess

import pytest

LEAKS = "scenarios/static/core/runtime_calls"
FIXED = {"SCENARIO_FIXED": "1"}


@pytest.fixture
def run(product, tmp_path):
    return lambda *words, env=None: product.cli("run", "-o", tmp_path / "out", *words, env=env)


@pytest.mark.parametrize(
    ("script", "status"), [("exit 7", 7), ("kill -TERM $$", 143), ("kill -KILL $$", 137)]
)
def test_the_programs_own_status_wins(script, status, run, program):
    done = run("--error-exitcode", "9", "--", "sh", "-c", f'"$0"; {script}', program(LEAKS))
    assert done.returncode == status
    assert "UNRELEASED" in done.stderr


def test_error_exitcode(run, program):
    assert run("--", program(LEAKS)).returncode == 0
    assert run("--error-exitcode", "9", "--", program(LEAKS)).returncode == 9
    assert run("--error-exitcode", "9", "--fail-on", "misuse", "--", program(LEAKS)).returncode == 0
    assert run("--error-exitcode", "9", "--", program(LEAKS), env=FIXED).returncode == 0


def test_a_failed_create_fails_only_on_request(run, program):
    options = ["--error-exitcode", "9", "--kind", "device_memory"]
    failing = program("scenarios/static/errors/failed_create")
    assert run(*options, "--fail-on", "misuse", "--", failing).returncode == 0
    assert run(*options, "--fail-on", "failed_create", "--", failing).returncode == 9


def test_no_cuda_is_not_a_clean_result(run, product, tmp_path):
    done = run("--error-exitcode", "9", "--", "true")
    assert done.returncode == 9
    assert "no process was seen to call CUDA" in done.stderr.splitlines()[0]
    assert "no leaks" not in done.stderr
    assert product.cli("report", "--error-exitcode", "9", tmp_path / "out").returncode == 9


def test_it_reports_its_own_run_only(run, program):
    run("--", program(LEAKS))
    assert "SUMMARY: no leaks" in run("--", program(LEAKS), env=FIXED).stderr


def test_arguments_stdin_and_stdout_are_the_programs(tool, tmp_path):
    words = ["[a,b]", "", "--top", "--", "two words"]
    command = [tool, "run", "-o", tmp_path, "--", "sh", "-c", 'cat; printf "<%s>" "$@"', "sh", *words]
    done = subprocess.run(command, input="in\n", capture_output=True, text=True, check=True)
    assert done.stdout == "in\n" + "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_forwarded(number, tool, tmp_path):
    command = [tool, "run", "-o", tmp_path, "--", "sh", "-c", "echo ready; exec sleep 60"]
    pipe = subprocess.PIPE
    # A shell starts its background jobs with SIGINT ignored.
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as child:
        child.stdout.readline()
        child.send_signal(number)
        assert b"SUMMARY" in child.communicate(timeout=30)[1]
    assert child.returncode == 128 + number


def test_a_missing_command(run):
    done = run("--", "./no-such-program")
    assert done.returncode == 127
    assert "no-such-program" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["--depth", "0"],
        ["--kind", "evnet"],
        ["--suppressions", "missing.txt"],
        ["--format", "xml"],
        ["--nope"],
    ],
)
def test_bad_usage_is_refused_before_the_program_starts(words, run):
    done = run(*words, "--", "echo", "started")
    assert (done.returncode, done.stdout) == (2, "")
    assert words[-1] in done.stderr


def test_sudo_and_docker_get_the_right_command(run, tool, tmp_path):
    done = run("--", "sudo", "-u", "bob", "./app", "a b")
    assert done.returncode == 2
    assert f"sudo -u bob {tool} run -o {tmp_path}/out -- ./app 'a b'" in done.stderr
    done = run("--", "docker", "run", "--gpus", "all", "image")
    assert done.returncode == 2
    assert "-e CUDALEDGER_OUTPUT=/ledgers --gpus all image" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_under_sudo_the_ledgers_are_the_callers(run, program, tmp_path):
    run("--", program(LEAKS), env={"SUDO_UID": "12345", "SUDO_GID": "12345"})
    assert [path.stat().st_uid for path in [tmp_path / "out", *(tmp_path / "out").iterdir()]] == [
        12345,
        12345,
    ]


def test_the_tree_works_wherever_it_is_moved(product, program, tmp_path):
    for file, folder in ((product.tool, "bin"), (product.preload, "lib")):
        (tmp_path / "my tools" / folder).mkdir(parents=True)
        shutil.copy(file, tmp_path / "my tools" / folder)
    command = [tmp_path / "my tools/bin/cudaledger", "run", "-o", tmp_path / "out", "--", program(LEAKS)]
    assert "UNRELEASED" in product.run_alone(command, tmp_path).stderr


def test_env_gives_what_a_plain_preload_needs(product, program, tmp_path):
    script = 'eval "$("$0" env --export -o "my out" --kind event)"; exec "$1"'
    done = product.run_alone(["sh", "-c", script, product.tool, program(LEAKS)], tmp_path)
    assert "event" in done.stderr
    assert "device buffer" not in done.stderr
    assert len(product.report(tmp_path / "my out")) == 1


def test_doctor(product, program, tmp_path):
    done = product.cli("doctor", "-o", tmp_path, program(LEAKS))
    assert done.returncode == 0, done.stdout
    assert all(word in done.stdout for word in ("driver", "unwinder", "output folder", "debug info"))

    static = tmp_path / "static"
    subprocess.run(["cc", "-static", "-s", "-xc", "-", "-o", static], input=b"int main() {}", check=True)
    done = product.cli("doctor", "-o", static / "out", static, env={"CUDALEDGER_DEPHT": "3"})
    assert done.returncode == 1
    assert all(
        text in done.stdout for text in ("statically linked", "is not a folder", "-g", "CUDALEDGER_DEPHT")
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_doctor_names_a_setuid_program(product, tmp_path):
    copy = shutil.copy("/bin/true", tmp_path)
    os.chown(copy, 12345, -1)
    os.chmod(copy, 0o4755)
    assert "setuid" in product.cli("doctor", copy).stdout


def test_a_preloaded_driver_does_not_hide_calls(run, product, program, tmp_path):
    driver, leaks = product.sim / "libcuda.so.1", program("scenarios/static/core/driver_calls")
    done = run("--", leaks, env={"LD_PRELOAD": str(driver)})
    assert "UNRELEASED" in done.stderr
    assert "INCOMPLETE" not in done.stderr
    behind = {"LD_PRELOAD": f"{driver}:{product.preload}", "CUDALEDGER_OUTPUT": str(tmp_path)}
    assert "calls CUDA past the preload" in product.run_alone([leaks], tmp_path, env=behind).stderr
