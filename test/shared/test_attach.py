"""`inprof attach`, on processes that stand by, that sample already, and that do neither."""

import collections
import contextlib
import os
import pty
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import inprof
from running import holdings, is_armed, sites, wait_until

COMMAND = Path(sys.executable).with_name("inprof")
NOBODY = 65534

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes a second user")


@pytest.fixture
def begin(tmp_path, environment):
    """Starts a process, which ends with the test at the latest."""
    with contextlib.ExitStack() as cleanup:

        def start(*command, env=(), **options):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=tmp_path,
                env=environment | dict(env),
                text=True,
                **pipes | options,
            )
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        yield start


@pytest.fixture
def host(begin, interpreter):
    def start(*arguments, under=()):
        process = begin(*under, *interpreter.command_for("standing_by"), *arguments)
        process.pids = [int(word) for word in process.stdout.readline().split()]
        assert process.pids, process.stderr.read()
        return process

    return start


@pytest.fixture
def attach(launch, tmp_path):
    def run(pid, *flags, seconds=0.5):
        launch([COMMAND, "attach", pid, "-d", seconds, "-r", "500", "-o", "out.inprof"], *flags)
        return inprof.load(tmp_path / "out.inprof")

    return run


def tell(process, line):
    process.stdin.write(line + "\n")
    process.stdin.flush()
    return int(process.stdout.readline())


def end(process):
    printed, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (0, "")
    return printed.strip()


def roles(profile):
    """The pids of each role, by the samples that have the work's frames."""
    found = collections.defaultdict(set)
    for sample in profile.samples():
        if any(frame.name.endswith("spin") for frame in sample.stack):
            assert sample.thread_name == "spinner"
            found[sample.tags["role"]].add(sample.pid)
    return found


def each_role(pids):
    return {role: {pid} for role, pid in zip(["main", "fork", "spawn"], pids, strict=True)}


@pytest.mark.exact
def test_a_tree_that_stands_by_is_sampled_only_while_attached(host, attach):
    process, before = host("standby"), sites()
    for mode in "cpu", "wall", "alloc":
        assert not any(map(is_armed, process.pids))
        profile = attach(process.pid, "--mode", mode, "--tags", "by=us")
        assert profile.stats["mode"] == mode
        assert {(s.tags["host"], s.tags["by"]) for s in profile.samples()} <= {("here", "us")}
        assert roles(profile) == each_role(process.pids)
    assert not any(map(is_armed, process.pids))
    wait_until(lambda: holdings(process.pid)[0] == ["inprof-standby"], "its other threads' end")
    wait_until(lambda: sites() <= before, "the files' removal")
    assert end(process) == "None"


def test_run_has_a_program_stand_by_under_its_own_pid(host, attach):
    process = host("plain", under=[COMMAND, "run", "--standby", "--"])
    assert process.pid == process.pids[0]
    assert roles(attach(process.pid, "--no-subprocesses")) == {"main": {process.pid}}
    assert roles(attach(process.pid)) == each_role(process.pids)


def test_children_that_come_later_are_sampled_and_ctrl_c_writes_the_profile(host, begin, tmp_path):
    process = host("standby")
    attacher = begin(COMMAND, "attach", process.pid, "-r", "500", "-o", "out.inprof")
    wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
    late = tell(process, "fork")
    time.sleep(0.7)
    attacher.send_signal(signal.SIGINT)
    assert attacher.wait(30) == 0
    assert late in roles(inprof.load(tmp_path / "out.inprof"))["fork"]
    assert not is_armed(late)


def test_a_child_of_the_last_moment_is_disarmed_before_attach_returns(host, begin):
    process = host("standby")
    for _ in range(3):
        attacher = begin(COMMAND, "attach", process.pid, "-o", "out.inprof")
        wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
        late = tell(process, "fork")
        assert is_armed(late)
        attacher.send_signal(signal.SIGINT)
        assert attacher.wait(30) == 0
        assert not is_armed(late)


def test_a_killed_attach_leaves_no_timer_and_no_file(host, begin, attach):
    process, before = host("standby"), sites()
    attacher = begin(COMMAND, "attach", process.pid, "-r", "1000")
    wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
    attacher.kill()
    wait_until(lambda: not any(map(is_armed, process.pids)), "its end", timeout=3)
    wait_until(lambda: sites() <= before, "the files' removal", timeout=3)
    assert roles(attach(process.pid)) == each_role(process.pids)


def test_the_programs_own_sampling_takes_over(host, begin):
    process = host("standby")
    attacher = begin(COMMAND, "attach", process.pid, "--no-subprocesses", "-o", "out.inprof")
    wait_until(lambda: is_armed(process.pid), "the sampling")
    assert tell(process, "run") == 1
    attacher.terminate()
    assert attacher.wait(30) == 0
    assert end(process) == "None"


def test_a_process_that_samples_already_is_only_read(host, attach):
    process = host("sampling")
    time.sleep(0.5)
    profile = attach(process.pid, seconds=1)
    assert roles(profile) == each_role(process.pids)
    assert profile.stats["requested_rate"] == 100
    assert 0.7 < profile.stats["duration"] < 1.4
    assert is_armed(process.pid)
    assert int(end(process)) > profile.stats["samples"]


def test_a_second_attach_outlasts_the_first(host, begin, attach):
    process = host("standby")
    first = begin(COMMAND, "attach", process.pid, "-d", "0.7", "-o", "first.inprof")
    wait_until(lambda: all(map(is_armed, process.pids)), "the sampling")
    began = time.time()
    times = [sample.time - began for sample in attach(process.pid, seconds=2).samples()]
    assert first.wait(30) == 0
    assert min(times) < 0.5
    assert max(times) > 1.7


@as_root
def test_a_child_that_changes_its_user_keeps_its_samples(begin, tmp_path):
    program = """if True:
        import os, sys, inprof, support
        inprof.start(standby=True)
        print(flush=True)
        sys.stdin.readline()
        inprof.stats()  # It waits for the sampling to have begun in full.
        if os.fork() == 0:
            os.setuid(65534)
            support.burn(0.3)
            os._exit(0)
        os.wait()
    """
    process, before = begin(sys.executable, "-c", program), sites()
    process.stdout.readline()
    attacher = begin(COMMAND, "attach", process.pid, "-r", "1000", "-o", "out.inprof")
    wait_until(lambda: is_armed(process.pid), "the sampling")
    assert end(process) == ""
    assert attacher.wait(30) == 0
    assert inprof.load(tmp_path / "out.inprof").stats["cpu"] > 0.25
    wait_until(lambda: sites() <= before, "the files' removal")


@pytest.mark.once
def test_standing_by_keeps_no_child_alive_and_outlasts_a_start_and_a_stop(python):
    program = """
        import os, threading, inprof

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
        for _ in range(2):
            inprof.stop()
            tasks = [f"/proc/self/task/{task}/comm" for task in os.listdir("/proc/self/task")]
            print(sum(open(task).read() == "inprof-standby\\n" for task in tasks))
    """
    assert python(program, timeout=20).stdout.split() == ["0", "1", "0"]


@pytest.mark.exact
def test_python_3_14_needs_no_preparation(begin, interpreter, attach, launch):
    if interpreter.language != "python" or sys.version_info < (3, 14):
        pytest.skip("it is about PEP 768")
    program = """if True:
        import gc, os, select, sys
        def spin(): sum(range(100_000))
        print(flush=True)
        while not select.select([0], [], [], 0.001)[0]: spin()
        print(gc.callbacks, [name for name in os.environ if "INPROF" in name])
    """
    process = begin(sys.executable, "-c", program)
    process.stdout.readline()
    for _ in range(2):
        assert "__main__.spin" in attach(process.pid).report()
        assert not is_armed(process.pid)
    forbidding = "import os, sys, support; support.helpers.forbid(b'process_vm_readv'); "
    forbidding += "os.execv(sys.argv[1], sys.argv[1:])"
    said = launch([sys.executable, "-c", forbidding, COMMAND, "attach", process.pid], status=1)
    assert "no ptrace permission" in said.stderr
    wait_until(lambda: holdings(process.pid)[0] == [], "its thread's end")
    assert end(process) == "[] []"

    without = begin(sys.executable, "-S", "-c", program)
    without.stdout.readline()
    assert "not installed there" in launch([COMMAND, "attach", without.pid], status=1).stderr
    assert end(without) == "[] []"

    lingering = """if True:
        import atexit, os, time
        def linger():
            for _ in range(150): time.sleep(0.01)
            print(len(os.listdir("/proc/self/task")))
        atexit.register(linger)
    """
    exiting = begin(sys.executable, "-c", f"{lingering.rstrip()}\n{program}")
    exiting.stdout.readline()
    attacher = begin(COMMAND, "attach", exiting.pid, "-o", "exiting.inprof")
    wait_until(lambda: is_armed(exiting.pid), "the sampling")
    assert end(exiting).endswith("\n1")
    assert "missed" not in attacher.communicate(timeout=30)[1]

    asleep = begin(sys.executable, "-c", "print(flush=True); open(0).read()")
    asleep.stdout.readline()
    time.sleep(0.2)
    attacher = begin(COMMAND, "attach", asleep.pid)
    time.sleep(2.5)
    attacher.send_signal(signal.SIGSTOP)  # Or it might ask again as the process wakes to exit.
    asleep.send_signal(signal.SIGINT)
    assert asleep.wait(10) == -signal.SIGINT
    attacher.send_signal(signal.SIGCONT)
    assert "has not woken" in attacher.communicate(timeout=30)[1]


def test_garbage_and_silence_do_no_harm(host, attach):
    process, pick = host("standby"), random.Random(1)
    address = f"\0inprof/1/{os.stat('/proc/self/ns/pid').st_ino}/{process.pid}"
    requests = [pick.randbytes(size) for size in (1, 100, 70_000)]
    requests += [b"host " + pick.randbytes(500), b"host ", b"host family=1&host=1&directory=/"]
    requests += [b"host family=1&host=1&guest=1&kind=2&directory=/nowhere/inprof-attach-1/uid-0"]
    with contextlib.ExitStack() as cleanup:
        for request in [*requests, None, None, None]:
            caller = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            caller.connect(address)
            with contextlib.suppress(ConnectionError):
                if request:
                    caller.send(request)
                    assert caller.recv(2048)[:8] in (b"", b"refused ")
        assert not is_armed(process.pid)
        tell(process, "fork")
        assert roles(attach(process.pid))["main"] == {process.pid}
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
    return subprocess.run(command, user=user, cwd=place, capture_output=True, text=True, timeout=30)


@as_root
def test_the_same_user_and_root_get_in_and_no_other(host, attach, open_place):
    process = host("standby", "nobody")
    assert roles(attach(process.pid)) == {"main": {process.pid}}
    assert run_as(NOBODY, open_place, process.pid, "-d", 0.5, "-o", "out.inprof").returncode == 0
    assert roles(inprof.load(open_place / "out.inprof")) == {"main": {process.pid}}
    assert "another user" in run_as(NOBODY - 1, open_place, process.pid).stderr

    address = f"\0inprof/1/{os.stat('/proc/self/ns/pid').st_ino}/{process.pid}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as caller:
        os.seteuid(NOBODY - 1)
        try:
            caller.connect(address)
        finally:
            os.seteuid(0)
        assert caller.recv(2048).startswith(b"refused it belongs to another user")


def refusal(result):
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


@pytest.mark.once
def test_each_refusal_gives_the_cause_and_the_way_out(begin, launch, tmp_path):
    def said(pid):
        return refusal(launch([COMMAND, "attach", pid], status=1))

    before = sites()
    (tmp_path / "wait.c").write_text("int pause(void); int main(void) { return pause(); }")
    launch(["cc", "-static", "-o", "static", "wait.c"])
    launch(["cc", "-o", "python3.9", "wait.c"])
    assert "there is no process 4194305. Find" in said(4194305)
    assert "not Python or Ruby" in said(begin("sleep", 60).pid)
    assert "static binary" in said(begin("./static").pid)
    assert "it is Python 3.9, and inprof supports" in said(begin("./python3.9").pid)
    assert "static binary" in refusal(launch([COMMAND, "run", "./static"], status=1))
    wait_until(lambda: sites() <= before, "the files' removal")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["python3.9", "static", "wait.c"]


def test_a_process_that_does_not_stand_by_is_told_how_to(host, interpreter, launch):
    if interpreter.language == "python" and sys.version_info >= (3, 14):
        pytest.skip("it need not")
    said = refusal(launch([COMMAND, "attach", host("plain").pid], status=1))
    assert "not standing by" in said
    assert "inprof run --standby" in said


@as_root
@pytest.mark.once
def test_refusals_for_want_of_privilege(host, begin, launch, open_place):
    assert "another user (uid 0)" in refusal(run_as(NOBODY, open_place, begin("sleep", 60).pid))
    undumpable = host("plain", "nobody").pid
    assert "no ptrace permission" in refusal(run_as(NOBODY, open_place, undumpable))
    setuid = Path(shutil.copy(shutil.which("sleep"), open_place))
    os.chown(setuid, NOBODY, NOBODY)
    setuid.chmod(0o4755)
    assert "is setuid" in refusal(launch([COMMAND, "run", setuid, "60"], status=1))
    if not os.statvfs(open_place).f_flag & os.ST_NOSUID:
        assert "setuid" in refusal(run_as(NOBODY, open_place, begin(setuid, 60).pid))


@pytest.mark.once
@pytest.mark.parametrize(("locale", "cell"), [("C", "#"), ("C.UTF-8", "\N{FULL BLOCK}")])
def test_a_bar_shows_on_a_terminal(host, begin, locale, cell):
    screen, terminal = pty.openpty()
    how = ["attach", host("standby").pid] if locale == "C" else ["run", "sleep", "1.3"]
    variables = {"LC_ALL": locale, "TERM": "xterm", "COLUMNS": "60"}
    begin(COMMAND, how[0], "-d", "1.2", *how[1:], stderr=terminal, env=variables).wait(30)
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert f"[{cell * 3}" in shown
    assert "0:01 left" in shown
    assert shown.isascii() == (locale == "C")
    assert "\r\x1b[Kinprof: " in shown


@pytest.mark.once
def test_the_log_says_what_is_done_and_a_pipe_gets_no_bar(host, launch, interpreter):
    debug = {"INPROF_LOG": "debug"}
    said = launch([COMMAND, "attach", host("standby").pid, "-d", "0.7"], env=debug).stderr
    assert said.count("stood by") >= 3
    assert "\r" not in said
    said = launch(interpreter.command_for("routes"), "out.inprof", env=debug).stderr
    assert "with timer" in said
    assert "sampling has ended" in said
