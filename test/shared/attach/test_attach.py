"""`inprof attach`, on processes that stand by, that sample already, and that do neither."""

import collections
import contextlib
import os
import pty
import random
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pytest

import inprof
from applicable import about_the_core, only_on_python, only_where, python_alone
from paths import SUPPORT
from running import address_of, holdings, is_armed, is_asleep, is_listening, site_of, wait_until

COMMAND = Path(sys.executable).with_name("inprof")
NOBODY = 65534

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
with_pep_768 = only_on_python(sys.version_info >= (3, 14))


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
        site = wait_for_site(attacher)
        wait_for_samples(site, until)
        interrupt(attacher)
        assert not site.exists()
        return inprof.load(cwd / "out.inprof")

    return run


def wait_for_site(attacher):
    def look():
        assert attacher.poll() is None, attacher.stderr.read()
        return site_of(attacher.pid)

    return wait_until(look, "a directory for the samples")


def wait_for_samples(directory, condition, since=0):
    def look():
        # The files are being written, and at first there are none.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(inprof.Error):
            return condition([s for s in inprof.load(directory).samples() if s.time > since])

    wait_until(look, "the samples")


def interrupt(attacher):
    attacher.send_signal(signal.SIGINT)
    assert attacher.wait(60) == 0, attacher.stderr.read()


def tell(process, line):
    process.stdin.write(line + "\n")
    process.stdin.flush()
    return int(process.stdout.readline())


def end(process):
    printed, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (0, "")
    return printed.strip()


def spinning(samples):
    return [s for s in samples if any(frame.name.endswith("spin") for frame in s.stack)]


def seen(*pids):
    return lambda samples: {sample.pid for sample in spinning(samples)} >= set(pids)


def roles(profile):
    """The pids of each role, by the samples that have the work's frames."""
    found = collections.defaultdict(set)
    for sample in spinning(profile.samples()):
        assert sample.thread_name == "spinner"
        found[sample.tags["role"]].add(sample.pid)
    return found


def each_role(pids):
    return {role: {pid} for role, pid in zip(["main", "fork", "spawn"], pids, strict=True)}


@pytest.mark.exact
def test_a_tree_that_stands_by_is_sampled_only_while_attached(host, attach):
    process = host("standby")
    for mode in "cpu", "wall", "alloc":
        assert not any(map(is_armed, process.pids))
        profile = attach(process.pid, "--mode", mode, "--tags", "by=us", until=seen(*process.pids))
        assert profile.stats["mode"] == mode
        assert {(s.tags["host"], s.tags["by"]) for s in profile.samples()} <= {("here", "us")}
        assert roles(profile) == each_role(process.pids)
    assert not any(map(is_armed, process.pids))
    wait_until(lambda: holdings(process.pid)[0] == ["inprof-standby"], "its other threads' end")
    assert end(process) == "None"


def test_run_has_a_program_stand_by_under_its_own_pid(host, attach):
    process = host("plain", under=[COMMAND, "run", "--standby", "--"])
    assert process.pid == process.pids[0]
    alone = attach(process.pid, "--no-subprocesses", until=seen(process.pid))
    assert (roles(alone), alone.stats["processes"]) == ({"main": {process.pid}}, 1)
    assert roles(attach(process.pid, until=seen(*process.pids))) == each_role(process.pids)


def test_children_that_come_later_are_sampled_and_ctrl_c_writes_the_profile(host, begin, tmp_path):
    process = host("standby")
    attacher = begin(COMMAND, "attach", process.pid, "-r", "500", "-o", "out.inprof")
    wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
    late = tell(process, "fork")
    wait_for_samples(site_of(attacher.pid), seen(late))
    interrupt(attacher)
    assert late in roles(inprof.load(tmp_path / "out.inprof"))["fork"]
    assert not is_armed(late)


def test_a_child_of_the_last_moment_is_disarmed_before_attach_returns(host, begin):
    process = host("standby")
    for _ in range(3):
        attacher = begin(COMMAND, "attach", process.pid, "-o", "out.inprof")
        wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
        late = tell(process, "fork")
        assert is_armed(late)
        interrupt(attacher)
        assert not is_armed(late)


@pytest.mark.parametrize(
    "seconds", [60, pytest.param(3, marks=[pytest.mark.statistics, about_the_core])]
)
def test_a_killed_attach_leaves_no_timer_and_no_file(host, begin, attach, seconds):
    process = host("standby")
    attacher = begin(COMMAND, "attach", process.pid, "-r", "1000")
    wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
    site = site_of(attacher.pid)
    attacher.kill()
    attacher.wait()
    wait_until(lambda: not any(map(is_armed, process.pids)), "its end", seconds)
    wait_until(lambda: not site.exists(), "the files' removal", seconds)
    assert roles(attach(process.pid, until=seen(*process.pids))) == each_role(process.pids)


def test_the_programs_own_sampling_takes_over(host, begin):
    process = host("standby")
    attacher = begin(COMMAND, "attach", process.pid, "--no-subprocesses", "-o", "out.inprof")
    wait_until(lambda: is_armed(process.pid), "the sampling")
    assert tell(process, "run") == 1
    attacher.terminate()
    assert attacher.wait(60) == 0
    assert end(process) == "None"


def test_a_process_that_samples_already_is_only_read(host, begin, tmp_path):
    (own := tmp_path / "own").mkdir()
    process = host("sampling", env={"TMPDIR": str(own)})
    (recording,) = own.iterdir()
    wait_for_samples(recording, seen(*process.pids))
    began = time.time()
    attacher = begin(COMMAND, "attach", process.pid, "-r", "500", "-o", "out.inprof")
    assert "reading along" in attacher.stderr.readline()
    wait_for_samples(recording, seen(*process.pids), since=time.time())
    interrupt(attacher)
    elapsed, profile = time.time() - began, inprof.load(tmp_path / "out.inprof")
    assert roles(profile) == each_role(process.pids)
    assert profile.stats["requested_rate"] == 100
    times = [sample.time for sample in profile.samples()]
    assert min(times) >= began
    assert max(times) - min(times) - 0.001 <= profile.stats["duration"] <= elapsed
    assert is_armed(process.pid)
    assert int(end(process)) > profile.stats["samples"]


def test_a_second_attach_outlasts_the_first(host, begin, tmp_path):
    process = host("standby")
    first = begin(COMMAND, "attach", process.pid, "-r", "500", "-o", "first.inprof")
    wait_for_samples(wait_for_site(first), seen(*process.pids))
    second = begin(COMMAND, "attach", process.pid, "-r", "500", "-o", "out.inprof")
    assert "reading along" in second.stderr.readline()
    wait_for_samples(site_of(first.pid), seen(*process.pids), since=time.time())
    shared_until = time.time()
    interrupt(first)
    alone_since = time.time()
    wait_for_samples(wait_for_site(second), seen(*process.pids), since=alone_since)
    interrupt(second)
    samples = list(inprof.load(tmp_path / "out.inprof").samples())
    assert seen(*process.pids)(s for s in samples if s.time < shared_until)
    assert seen(*process.pids)(s for s in samples if s.time > alone_since)


@as_root
@python_alone
def test_a_child_that_changes_its_user_keeps_its_samples(begin, tmp_path):
    program = """if True:
        import os, sys, inprof, accounts
        inprof.start(standby=True)
        print(flush=True)
        sys.stdin.readline()
        inprof.stats()  # It waits for the sampling to have begun in full.
        if os.fork() == 0:
            os.setuid(65534)
            print(accounts.count_tagged(20, who="child")["least"], flush=True)
            os._exit(0)
        os.wait()
    """
    process = begin(sys.executable, "-c", program)
    process.stdout.readline()
    attacher = begin(COMMAND, "attach", process.pid, "-r", "1000", "-o", "out.inprof")
    wait_until(lambda: is_armed(process.pid), "the sampling")
    site, least = site_of(attacher.pid), int(end(process))
    assert attacher.wait(60) == 0
    assert inprof.load(tmp_path / "out.inprof").filter({"who": "child"}).stats["samples"] >= least
    assert not site.exists()


@pytest.mark.once
@python_alone
def test_standing_by_keeps_no_child_alive_and_outlasts_a_start_and_a_stop(python):
    program = """
        import os, threading, inprof
        from running import holdings, wait_until

        def fork():
            go.wait()
            if pid := os.fork():
                print(os.waitpid(pid, 0)[1])

        go = threading.Event()
        older = threading.Thread(target=fork)
        older.start()
        inprof.start(standby=True)
        go.set()
        older.join()
        inprof.start()
        for left in ["inprof-standby"], []:
            inprof.stop()
            wait_until(lambda: holdings(os.getpid())[0] == left, left)
    """
    assert python(program, env={"PYTHONPATH": str(SUPPORT)}).stdout == "0\n"


UNPREPARED = """
import gc, os, select, sys
def spin(): sum(range(100_000))
print(flush=True)
while not select.select([0], [], [], 0.005)[0]: spin()
print(gc.callbacks, [name for name in os.environ if "INPROF" in name])
"""


@pytest.fixture
def unprepared(begin):
    def start(*flags, prelude=""):
        process = begin(sys.executable, *flags, "-c", prelude + UNPREPARED)
        process.stdout.readline()
        return process

    return start


@pytest.mark.exact
@with_pep_768
def test_python_3_14_needs_no_preparation(unprepared, attach, launch):
    process = unprepared()
    for _ in range(2):
        assert "__main__.spin" in attach(process.pid, until=seen(process.pid)).report()
        assert not is_armed(process.pid)
    forbidding = "import os, sys, support; support.helpers.forbid(b'process_vm_readv'); "
    forbidding += "os.execv(sys.argv[1], sys.argv[1:])"
    said = launch([sys.executable, "-c", forbidding, COMMAND, "attach", process.pid], status=1)
    assert "no ptrace permission" in said.stderr
    wait_until(lambda: holdings(process.pid)[0] == [], "its thread's end")
    assert end(process) == "[] []"

    without = unprepared("-S")
    assert "not installed there" in launch([COMMAND, "attach", without.pid], status=1).stderr
    assert end(without) == "[] []"


@pytest.mark.exact
@with_pep_768
def test_a_python_that_is_exiting_is_let_go(unprepared, begin):
    lingering = """if True:
        import atexit, os, time
        def linger():
            for _ in range(150): time.sleep(0.01)  # Meanwhile attach looks again, twice.
            while len(os.listdir("/proc/self/task")) > 1: time.sleep(0.01)
            print("alone")
        atexit.register(linger)
    """
    exiting = unprepared(prelude=lingering.rstrip())
    attacher = begin(COMMAND, "attach", exiting.pid, "-o", "exiting.inprof")
    wait_for_samples(wait_for_site(attacher), seen(exiting.pid))
    assert end(exiting).endswith("\nalone")
    assert "missed" not in attacher.communicate(timeout=60)[1]


@pytest.mark.exact
@with_pep_768
def test_a_call_to_a_sleeping_python_is_withdrawn_and_swallows_no_ctrl_c(begin):
    program = """if True:
        import ctypes
        ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
        print(ctypes.pythonapi.PyThreadState_Get(), flush=True)
        open(0).read()
    """
    asleep = begin(sys.executable, "-c", program)
    thread_state = int(asleep.stdout.readline())
    wait_until(lambda: is_asleep(asleep.pid), "its sleep")
    attacher = begin(COMMAND, "attach", asleep.pid)
    assert "is asleep" in attacher.stderr.readline()
    withdrawn = bytes(4) + bytes(site_of(attacher.pid))  # The flag lies before the script's path.
    with open(f"/proc/{asleep.pid}/mem", "rb") as memory:
        wait_until(lambda: withdrawn in os.pread(memory.fileno(), 1024, thread_state), "its end")
    attacher.send_signal(signal.SIGSTOP)  # Or it might ask again as the process wakes to exit.
    os.waitid(os.P_PID, attacher.pid, os.WSTOPPED)
    asleep.send_signal(signal.SIGINT)
    assert asleep.wait(60) == -signal.SIGINT
    attacher.send_signal(signal.SIGCONT)
    assert "has not woken" in attacher.stderr.read()


@about_the_core
def test_garbage_and_silence_do_no_harm(host, attach):
    process, pick = host("standby"), random.Random(1)
    requests = [pick.randbytes(size) for size in (1, 100, 70_000)]
    requests += [b"host " + pick.randbytes(500), b"host ", b"host family=1&host=1&directory=/"]
    requests += [b"host family=1&host=1&guest=1&kind=2&directory=/nowhere/inprof-attach-1/uid-0"]
    with contextlib.ExitStack() as cleanup:
        for request in [*requests, None, None, None]:
            caller = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            caller.connect(address_of(process.pid))
            with contextlib.suppress(ConnectionError):
                if request:
                    caller.send(request)
                    assert caller.recv(2048)[:8] in (b"", b"refused ")
        assert not is_armed(process.pid)
        tell(process, "fork")
        assert roles(attach(process.pid, until=seen(process.pid)))["main"] == {process.pid}
    assert end(process) == "None"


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


def refusal(result):
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def asleep(process):
    """Its pid, once the exec is complete."""
    wait_until(lambda: is_asleep(process.pid), "its sleep")
    return process.pid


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


@pytest.mark.once
@about_the_core
@pytest.mark.parametrize(("locale", "cell"), [("C", "#"), ("C.UTF-8", "\N{FULL BLOCK}")])
def test_a_bar_shows_on_a_terminal(host, begin, locale, cell):
    screen, terminal = pty.openpty()
    written = bytearray()

    def shows(pattern):
        while select.select([screen], [], [], 0)[0]:
            written.extend(os.read(screen, 65536))
        return re.search(pattern, written.decode(errors="ignore"))

    how = ["attach", host("standby").pid] if locale == "C" else ["run", "sleep", "60"]
    variables = {"LC_ALL": locale, "TERM": "xterm", "COLUMNS": "60"}
    process = begin(COMMAND, how[0], "-d", "5", *how[1:], stderr=terminal, env=variables)
    try:
        bar = wait_until(lambda: shows(rf"(\d+)% \[{cell * 3}.*?\] 0:0(\d) left"), "the bar")
    finally:
        process.terminate()
    wait_until(lambda: shows("\r\x1b\\[Kinprof: "), "a message in its place")
    process.wait(60)
    os.close(screen)
    os.close(terminal)
    assert -0.05 <= int(bar[2]) - 5 * (1 - int(bar[1]) / 100) <= 1
    assert written.isascii() == (locale == "C")


@pytest.mark.once
def test_the_log_says_what_is_done_and_a_pipe_gets_no_bar(host, launch, interpreter):
    debug = {"INPROF_LOG": "debug"}
    said = launch([COMMAND, "attach", host("standby").pid, "-d", "0.7"], env=debug).stderr
    assert said.count("stood by") >= 3
    assert "\r" not in said
    said = launch(interpreter.command_for("routes"), "out.inprof", env=debug).stderr
    assert "with timer" in said
    assert "sampling has ended" in said


@pytest.mark.once
@about_the_core
@pytest.mark.parametrize("listens", [False, True])
def test_one_who_takes_the_sockets_name_first_blocks_nothing(begin, interpreter, attach, listens):
    gate = "sh", "-c", 'read line; exec "$@"', "sh"
    process = begin(*gate, *interpreter.command_for("standing_by"), "standby")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as squatter:
        squatter.bind(address_of(process.pid))
        if listens:
            squatter.listen(0)
        print(file=process.stdin, flush=True)
        assert process.stdout.readline(), process.stderr.read()
        tell(process, "fork")  # which has it give up its socket, and take another
        assert roles(attach(process.pid, until=seen(process.pid)))["main"] == {process.pid}
    end(process)


@pytest.mark.once
@python_alone
def test_it_says_so_when_it_cannot_stand_by_again(python):
    program = """
        import ctypes, os, platform, struct, sys, inprof
        inprof.start(standby=True)
        bind = {"x86_64": 49, "aarch64": 200}[platform.machine()]
        refuse = [(0x20, 0, 0, 0), (0x15, 0, 1, bind), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in refuse))
        assert ctypes.CDLL(None).prctl(38, 1, 0, 0, 0) == 0
        assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code))) == 0
        if os.fork() == 0:
            while len(os.listdir("/proc/self/task")) > 1:
                os.sched_yield()
            os._exit(0)
        os.wait()
    """
    assert "no longer stands by: Operation not permitted" in python(program).stderr
