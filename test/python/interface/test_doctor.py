"""`inprof doctor`, on this machine and on worse ones."""

import os
import re
import shutil
import sys

import pytest

from paths import COMMAND
from running import wait_until

pytestmark = pytest.mark.once

SANDBOXED = """
import ctypes, os, sys
for call in sys.argv[1].split():
    assert ctypes.CDLL(os.environ["HELPERS"]).forbid(call.encode()) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""
# A busy machine may make the figures differ, which is only a warning.
SAMPLED = r"(ok|warn) +{} test +sampled [\d.]+ m?s of [\d.]+ m?s on the clock, at [\d,]+ Hz with "


@pytest.fixture
def doctor(launch):
    """Runs the executable, with nothing on PATH."""

    def run(*arguments, forbidden="", env=(), status=0, command=COMMAND):
        line = [sys.executable, "-c", SANDBOXED, forbidden, command, "doctor"]
        return launch(line, *arguments, env={"PATH": ""} | dict(env), status=status).stdout

    return run


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_sound_machine(doctor, tmp_path):
    (tmp_path / "temporary").mkdir()
    text = doctor(env={"TMPDIR": str(tmp_path / "temporary"), "INPROF_OUTPUT": "mine.inprof"})
    assert f"at {COMMAND.parent}/python3 is supported" in text
    assert re.search(SAMPLED.format("python"), text)
    for line in "timer +100 Hz: (perf|thread), since", "rate +up to", "libunwind", "libdw":
        assert re.search(f"^ok +{line}", text, re.MULTILINE)
    assert "Profiling works" in text and "\x1b" not in text
    assert [path.name for path in tmp_path.rglob("*")] == ["temporary"]


# On crowded cores the tick may miss the whole of the doctor's own short test.
needs_the_tick = pytest.mark.statistics


@needs_the_tick
def test_a_sandbox_has_limits_and_each_has_its_remedy(doctor):
    text = doctor(forbidden="perf_event_open fallocate close_range process_vm_readv")
    if "ticks at 1,000 Hz" not in text:
        assert re.search(r"warn +timer +1,000 Hz: thread.* only \d+ Hz\n +fix: .*perf_event", text)
    assert re.search(r"warn +live file .*\n +fix: .*fallocate", text)
    assert re.search(r"warn +attach .*close_range\n +fix: .*Linux 5\.9", text)
    assert re.search(r"warn +attach .*3\.14.*\n +fix: .*process_vm_readv", text)
    assert re.search(SAMPLED.format("python") + "thread", text)


@needs_the_tick
def test_the_last_resort_is_a_warning(doctor):
    text = doctor(forbidden="perf_event_open timer_create")
    assert re.search(r"warn +timer +100 Hz: itimer.*\n +fix: cannot create a CPU timer", text)


def test_it_fails_if_profiling_cannot_work(doctor):
    text = doctor(forbidden="perf_event_open", env={"INPROF_TIMER": "perf"}, status=1)
    assert re.search(r"FAIL +timer .*\n +fix: cannot open a perf event", text)
    assert "FAIL  python test  cannot open" in text and "Profiling cannot work" in text
    assert "FAIL  options      INPROF_RATE must be" in doctor(env={"INPROF_RATE": "x"}, status=1)


def test_no_interpreter_is_no_failure(doctor, tmp_path):
    text = doctor(command=shutil.copy(COMMAND, tmp_path))
    assert re.search("python +none on PATH", text) and re.search("ruby +none on PATH", text)
    assert re.search(SAMPLED.format("C"), text)


def test_interpreters_that_cannot_be_profiled(doctor, tmp_path):
    bare = script(tmp_path / "bare", f'exec {sys.executable} -S "$@"')
    old = script(tmp_path / "old", r"printf '\ninprof:version 2.7.8\033[2J\ninprof:unsupported\n'")
    text = doctor("--python", bare, "--ruby", old, status=1)
    assert re.search(r"inprof is not installed there\n +fix: .*pip", text)
    assert re.search(r"2\.7\.8\?\[2J at .* is not supported\n +fix: use CRuby 3\.1", text)
    text = doctor("--python", "./missing", status=1)
    assert "./missing does not run: No such file or directory" in text


def test_an_interpreter_that_hangs_is_ended(doctor, tmp_path):
    """The sleep outlasts both time limits, so neither the doctor nor this test waits it out."""
    script(tmp_path / "ruby", f"{shutil.which('sleep')} 200 & echo $! > sleeper; wait")
    assert "does not run: no answer in 4 s" in doctor(env={"PATH": str(tmp_path)})
    sleeper = int((tmp_path / "sleeper").read_text())
    wait_until(lambda: not os.path.exists(f"/proc/{sleeper}/cwd"), "the child to be gone")
