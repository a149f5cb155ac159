"""Real programs say how they ended, and a comparison of them goes by that."""

import json
import signal
import subprocess
import sys

import pytest

import inprof
from paths import PYTHON_WORKLOADS

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore:.*had not finished sampling")]

DIFF = [sys.executable, "-m", "inprof", "diff"]


def ending_of(path):
    profile = inprof.load(path)
    return json.loads(profile.diff(profile, json=True))["after"]["ending"]


@pytest.mark.parametrize(
    ("way", "status", "ending"),
    [
        ("exit", 0, "exit"),
        ("exec", 0, "exit"),
        ("block", 0, "block"),
        ("slice", 0, "block"),
        ("stop", 0, "stop"),
        ("stop_elsewhere", 0, "time"),
        ("trap", 0, "shutdown"),
        ("interrupt", -signal.SIGINT, "signal"),
        ("interrupted_block", -signal.SIGINT, "signal"),
        ("kill", -signal.SIGKILL, "none"),
    ],
)
def test_a_recording_says_how_it_ended(workload, tmp_path, way, status, ending):
    workload("endings", way, status=status)
    assert ending_of(tmp_path / "out.inprof") == ending


# It takes the request to end as a plain event, so only `run` can know of it.
SERVER = """
import signal
from support import burn_until_sampled
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
burn_until_sampled()
print("ready", flush=True)
signal.sigtimedwait({signal.SIGINT}, 60)
"""


def test_run_knows_of_an_interrupt_that_the_program_swallowed(tmp_path, environment):
    command = [sys.executable, "-m", "inprof", "run", "-o", tmp_path / "out.inprof", "--"]
    with subprocess.Popen(
        [*command, sys.executable, "-c", SERVER],
        cwd=PYTHON_WORKLOADS,
        env=environment,
        stdout=subprocess.PIPE,
    ) as run:
        assert run.stdout.readline() == b"ready\n"
        run.send_signal(signal.SIGINT)
    assert (run.returncode, ending_of(tmp_path / "out.inprof")) == (0, "signal")


def test_a_dearer_job_is_found_and_fails_the_gate(workload, launch):
    basis, complaint = workload("dearer_job").stdout.splitlines()
    assert basis == "Basis: per run, as asked."
    assert "grew by more than fail-over allows" in complaint

    def compare(after):
        result = launch(DIFF, "plain.inprof", after, "--json", "--fail-over", "20%", status=3)
        found = json.loads(result.stdout)
        assert (found["per"], found["verdict"]) == ("run", "changed")
        totals = {row["name"][-6:].lstrip(".#"): row["total"] for row in found["functions"]}
        return found["whole"], totals["parse"], totals["render"]

    _, parse, render = compare("one.inprof")
    assert parse["real"] and not render["real"]
    assert parse["growth"] == pytest.approx(2, abs=0.7)
    whole, *_ = compare("all.inprof")
    assert whole["real"] and whole["growth"] == pytest.approx(2, abs=0.5)
    launch(DIFF, "all.inprof", "plain.inprof", "--fail-over", "20%", status=0)
    launch(DIFF, "all.inprof", "plain.inprof", "--fail-over", "20", status=2)


def test_a_gate_that_cannot_tell_does_not_pass(launch, tmp_path):
    (tmp_path / "a.folded").write_text("f 100\ng 100\n")
    (tmp_path / "b.folded").write_text("f 300\ng 300\n")
    result = launch(DIFF, "a.folded", "b.folded", "--fail-over", "20%", status=1)
    assert "cannot tell" in result.stdout and "--per run" in result.stderr
    launch(DIFF, "a.folded", "b.folded", "--fail-over", "20%", "--per", "run", status=3)
