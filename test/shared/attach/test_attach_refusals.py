"""`inprof attach` lets in only those who may, and each refusal gives its cause."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from applicable import about_the_core, as_root, only_where, python_alone
from attaching import roles, seen
from paths import COMMAND
from running import NOBODY, address_of, is_asleep, wait_until


@pytest.fixture
def open_place():
    """One that any user can reach, with a copy of the command."""
    with tempfile.TemporaryDirectory() as place:
        os.chmod(place, 0o777)
        shutil.copy(COMMAND, place)
        yield Path(place)


def run_as(user, place, *arguments):
    command = [place / "inprof", "attach", *map(str, arguments)]
    return subprocess.run(command, user=user, cwd=place, capture_output=True, text=True, timeout=60)


def refusal(result):
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def asleep(process):
    """Its pid, once the exec is complete."""
    wait_until(lambda: is_asleep(process.pid), "its sleep")
    return process.pid


@as_root
def test_the_same_user_and_root_get_in_and_no_other(host, attach, open_place):
    process = host("standby", "nobody")
    for who in {}, {"user": NOBODY, "command": open_place / "inprof", "cwd": open_place}:
        assert roles(attach(process.pid, until=seen(process.pid), **who)) == {"main": {process.pid}}
    assert "another user" in run_as(NOBODY - 1, open_place, process.pid).stderr

    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as caller:
        os.seteuid(NOBODY - 1)
        try:
            caller.connect(address_of(process.pid))
        finally:
            os.seteuid(0)
        assert caller.recv(2048).startswith(b"refused it belongs to another user")


# Other tests make directories in /tmp too, so this one has the command name its own.
TELLING_MKDIRAT = """
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
int mkdirat(int at, const char *name, unsigned mode) {
    dprintf(1, "%s ", name);
    return syscall(SYS_mkdirat, at, name, mode);
}
"""


@pytest.mark.once
@python_alone
def test_each_refusal_gives_the_cause_and_the_way_out(begin, launch, tmp_path, tmp_path_factory):
    tools, made = tmp_path_factory.mktemp("tools"), []

    def said(pid):
        result = launch([COMMAND, "attach", pid], status=1, env={"LD_PRELOAD": f"{tools}/tell.so"})
        made.extend(result.stdout.split())
        return refusal(result)

    (tools / "tell.c").write_text(TELLING_MKDIRAT)
    (tools / "wait.c").write_text("int pause(void); int main(void) { return pause(); }")
    launch(["cc", "-shared", "-fPIC", "-o", tools / "tell.so", tools / "tell.c"])
    launch(["cc", "-static", "-o", tools / "static", tools / "wait.c"])
    launch(["cc", "-o", tools / "python3.9", tools / "wait.c"])
    assert "there is no process 4194305. Find" in said(4194305)
    assert "not Python or Ruby" in said(asleep(begin("sleep", 60)))
    assert "static binary" in said(asleep(begin(tools / "static")))
    assert "it is Python 3.9, and inprof supports" in said(asleep(begin(tools / "python3.9")))
    assert "static binary" in refusal(
        launch([COMMAND, "run", "--preload", tools / "static"], status=1)
    )
    assert made and not any(Path("/tmp", name).exists() for name in made)
    assert not list(tmp_path.iterdir())


@only_where(lambda ruby, **_: ruby or sys.version_info < (3, 14))
def test_a_process_that_does_not_stand_by_is_told_how_to(host, launch):
    said = refusal(launch([COMMAND, "attach", host("plain").pid], status=1))
    assert "not standing by" in said
    assert "inprof run --standby" in said


@as_root
@pytest.mark.once
@about_the_core
def test_refusals_for_want_of_privilege(host, begin, launch, open_place):
    assert "another user (uid 0)" in refusal(run_as(NOBODY, open_place, begin("sleep", 60).pid))
    undumpable = host("plain", "nobody").pid
    assert "no ptrace permission" in refusal(run_as(NOBODY, open_place, undumpable))
    setuid = Path(shutil.copy(shutil.which("sleep"), open_place))
    os.chown(setuid, NOBODY, NOBODY)
    setuid.chmod(0o4755)
    assert "is setuid" in refusal(launch([COMMAND, "run", "--preload", setuid, "60"], status=1))
    if not os.statvfs(open_place).f_flag & os.ST_NOSUID:
        assert "setuid" in refusal(run_as(NOBODY, open_place, asleep(begin(setuid, 60))))
