"""Fixtures that start a host and attach to it."""

import contextlib
import subprocess

import pytest

import inprof
from attaching import interrupt, wait_for_samples, wait_for_work_directory
from paths import COMMAND
from running import is_listening, wait_until


@pytest.fixture
def begin(tmp_path, environment):
    """Starts a process, which ends with the test at the latest."""
    with contextlib.ExitStack() as cleanup:

        def start(*command, env=(), **options):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = subprocess.Popen(
                list(map(str, command)),
                env=environment | dict(env),
                text=True,
                **pipes | {"cwd": tmp_path} | options,
            )
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        yield start


@pytest.fixture
def host(begin, interpreter):
    def start(*arguments, under=(), env=()):
        process = begin(*under, *interpreter.command_for("standing_by"), *arguments, env=env)
        process.pids = [int(word) for word in process.stdout.readline().split()]
        assert process.pids, process.stderr.read()
        if under or arguments[0] == "standby":
            wait_until(lambda: all(map(is_listening, process.pids)), "the sockets")
        return process

    return start


@pytest.fixture
def attach(begin, tmp_path):
    """Attaches until the samples meet that condition. Gives the profile."""

    def run(pid, *flags, until, command=COMMAND, cwd=tmp_path, **options):
        flags = "-r", "500", "-o", "out.inprof", *flags
        attacher = begin(command, "attach", pid, *flags, cwd=cwd, **options)
        directory = wait_for_work_directory(attacher)
        wait_for_samples(directory, until)
        interrupt(attacher)
        assert not directory.exists()
        return inprof.load(cwd / "out.inprof")

    return run
