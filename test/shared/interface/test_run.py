"""`inprof run`, in the form that each package installs."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import inprof
from paths import ROOT
from running import wait_until

pytestmark = pytest.mark.once

# It prints each signal that it gets, and ends at SIGUSR2.
LISTENER = """
import signal
wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGWINCH, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (got := signal.sigtimedwait(wanted, 60)) and got.si_signo != signal.SIGUSR2:
    print(got.si_signo, flush=True)
"""


def pytest_generate_tests(metafunc):
    forms = ["gem"] if metafunc.config.getoption("--ruby") else ["executable", "module"]
    metafunc.parametrize("form", forms)


@pytest.fixture
def run(interpreter, form):
    return {
        "gem": [*interpreter.command, ROOT / "exe" / "inprof", "run"],
        "executable": [Path(sys.executable).with_name("inprof"), "run"],
        "module": [sys.executable, "-m", "inprof", "run"],
    }[form]


@pytest.fixture
def begin(run, tmp_path):
    """Starts it in a process group of its own, as a shell does."""
    processes = []

    def start(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(
            subprocess.Popen([*run, *arguments], cwd=tmp_path, process_group=0, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_it_profiles_the_interpreter_that_a_shim_picks(run, launch, interpreter, tmp_path):
    shim = tmp_path / "shim"
    shim.write_text('#!/usr/bin/env bash\nset -e\nexec "$@"\n')
    shim.chmod(0o755)
    relay = interpreter.command_for("relay")
    flags = ["--rate", 1000, "--tags=job=a", "-o", "it's.inprof"]
    result = launch(run, *flags, "--", "./shim", *relay, "system", *relay)
    profile = inprof.load(tmp_path / "it's.inprof")
    assert {s.pid for s in profile.samples() if s.tags == {"job": "a"}} == {
        json.loads(line)["pid"] for line in result.stdout.splitlines()
    }
    assert profile.stats["requested_rate"] == 1000
    wrote, lost, *_, advice = result.stderr.splitlines()
    samples = profile.stats["samples"]
    assert re.fullmatch(
        rf"inprof: wrote it's.inprof: {samples:,} samples, .* in 2 processes", wrote
    )
    assert lost.startswith("inprof: lost ")
    assert advice == r"inprof: next: inprof report 'it'\''s.inprof'"


def test_the_output_has_a_default_and_children_can_be_left_out(run, launch, interpreter, tmp_path):
    relay = interpreter.command_for("relay")
    launch(run, "--no-subprocesses", *relay, "spawn", *relay)
    (file,) = tmp_path.iterdir()
    assert re.fullmatch(r"inprof-\w+-\d+\.inprof", file.name)
    assert inprof.load(file).stats["processes"] == 1


def test_streams_descriptors_and_signals_are_as_they_were(run, tmp_path):
    script = "cat; ls /proc/self/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"

    def output(*prefix):
        command = ["nohup", *prefix, "sh", "-c", script]
        return subprocess.run(command, input=b"in\n", capture_output=True, cwd=tmp_path).stdout

    assert output(*run) == output()
    assert output().startswith(b"in\n")


@pytest.mark.parametrize(
    ("code", "status"), [("exit(7)", 7), ("import os; os.kill(os.getpid(), 9)", -signal.SIGKILL)]
)
def test_it_ends_as_its_command_did(run, launch, tmp_path, code, status):
    launch(run, "-o", "out.inprof", sys.executable, "-c", code, status=status)
    assert inprof.load(tmp_path / "out.inprof").stats["processes"] == 1


def test_each_signal_arrives_once(begin):
    process = begin("-o", "out/", sys.executable, "-c", LISTENER)
    assert process.stdout.readline() == "ready\n"
    for send in os.kill, os.killpg:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            send(process.pid, number)
            assert int(process.stdout.readline()) == number
            # This one is passed on after a second copy would have been.
            process.send_signal(signal.SIGWINCH)
            assert int(process.stdout.readline()) == signal.SIGWINCH
    process.send_signal(signal.SIGUSR2)
    assert (process.stdout.read(), process.wait()) == ("", 0)


def test_a_signal_to_all_that_are_called_inprof_run_arrives(begin):
    process = begin("-o", "out/", sys.executable, "-c", LISTENER)
    assert process.stdout.readline() == "ready\n"
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()

    def command_of(pid):
        return Path(f"/proc/{pid}/cmdline").read_bytes()

    wait_until(lambda: any(b"(signal probe)" in command_of(pid) for pid in children), "the probe")
    for pid in [*map(int, children), process.pid]:
        if b"\0run\0" in command_of(pid):
            os.kill(pid, signal.SIGTERM)
    assert int(process.stdout.readline()) == signal.SIGTERM


def test_a_pipe_ends_when_the_command_closes_it(begin):
    process = begin("sh", "-c", "exec sleep 60 >&-")
    assert process.stdout.read() == ""
    process.terminate()
    assert process.wait() == -signal.SIGTERM


def test_it_is_suspended_and_resumed_with_its_command(begin):
    process = begin("sh", "-c", "kill -TSTP $$; echo resumed")
    wait_until(lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG), "the stop")
    process.send_signal(signal.SIGCONT)
    assert (process.stdout.read(), process.wait()) == ("resumed\n", 0)


def test_a_command_may_remove_the_output(run, launch, tmp_path):
    (tmp_path / "out").mkdir()
    result = launch(run, "-o", "out/a.inprof", "rm", "-r", "out")
    assert "no profile was written" in result.stderr


def test_ctrl_c_still_writes_the_profile(begin, tmp_path):
    program = "import inprof\nwhile not inprof.stats()['samples']: sum(range(20000))\n"
    process = begin("-o", "out.inprof", sys.executable, "-uc", program + "print()\nwhile 1: pass")
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert process.stderr.read().count("KeyboardInterrupt") == 1
    assert process.wait() == -signal.SIGINT
    assert inprof.load(tmp_path / "out.inprof").stats["samples"] > 0


def test_a_duration_ends_the_sampling_and_not_the_command(begin, tmp_path):
    # The interpreter must have started by then, on crowded cores too.
    process = begin("-d", "4s", "-o", "out.inprof", sys.executable, "-c", LISTENER)
    assert process.stderr.readline().startswith("inprof: wrote out.inprof")
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGTERM)
    assert int(process.stdout.readline()) == signal.SIGTERM


@pytest.mark.parametrize("output", ["out.inprof", "out/"])
def test_a_command_without_an_interpreter_writes_nothing(run, launch, tmp_path, output):
    result = launch(run, "-o", output, "sh", "-c", "exit 3", status=3)
    assert result.stderr == "inprof: the command ran no Python or Ruby, so no profile was written\n"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_an_interpreter_without_inprof_runs_and_is_named(run, launch, interpreter, tmp_path):
    if interpreter.language == "ruby":
        ruby = launch(interpreter.command, "-e", "print RbConfig.ruby").stdout
        bare = ["env", "RUBYLIB=", ruby, "--disable-gems", "-e", "puts 1"]
    else:
        launch([sys.executable, "-m", "venv", "--without-pip", "bare"])
        bare = ["bare/bin/python", "-c", "print(1)"]
    result = launch(run, "-o", "out.inprof", *interpreter.command_for("relay"), "spawn", *bare)
    assert result.stdout.endswith("\n1\n")
    assert re.search("missed 1 process: /.*: inprof is not installed there\n", result.stderr)
    assert inprof.load(tmp_path / "out.inprof").stats["missed"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["no-such-program"], 1, "cannot run no-such-program: No such file"),
        (["-o", "no/where.inprof", "touch", "ran"], 1, "cannot write the output no/where.inprof"),
        (["-o", "/proc/", "touch", "ran"], 1, "cannot record in /proc/"),
        (["-o", "out.txt", "touch", "ran"], 1, ".inprof"),
        (["--rate", "0", "touch", "ran"], 2, "rate must be"),
        (["-d", "soon", "touch", "ran"], 2, "--duration must be"),
        (["-o", "out.inprof"], 2, "a COMMAND is needed"),
    ],
)
def test_a_bad_call_fails_before_anything_runs(run, launch, tmp_path, arguments, status, message):
    assert message in launch(run, *arguments, status=status).stderr
    assert not list(tmp_path.iterdir())
