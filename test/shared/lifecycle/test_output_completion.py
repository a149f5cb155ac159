"""An output gets all who sample to it, and is completed by whichever process ends last."""

import contextlib
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import inprof
from accounting import check_count
from applicable import about_the_core, as_root, python_alone, ruby_alone
from paths import COMMAND
from running import wait_until

pytestmark = pytest.mark.once


class Program:
    """The workload `steps`, and all that inherit its streams."""

    def __init__(self, process):
        self.process = process
        self.works = []

    def read(self):
        line = json.loads(self.process.stdout.readline())
        self.works += [line] * ("pid" in line)
        return line

    def go_on(self):
        self.process.stdin.write(".")
        self.process.stdin.flush()

    def finish(self):
        """Waits until the last of its processes has ended, and gives their stderr."""
        self.works += [json.loads(line) for line in self.process.stdout if "pid" in line]
        self.process.wait()  # A killed one closes its streams before all its threads have gone.
        return self.process.stderr.read()


@pytest.fixture
def here(tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "tmp").mkdir()
    return tmp_path / "here"


@pytest.fixture
def begin(interpreter, environment, here):
    with contextlib.ExitStack() as cleanup:

        def start(steps, output="out.inprof", prefix=(), cwd=here):
            options = {"INPROF_OUTPUT": output, "INPROF_RATE": "1000"}
            process = subprocess.Popen(
                [*prefix, *interpreter.command_for("steps"), *steps.split()],
                cwd=cwd,
                env=environment | options | {"TMPDIR": str(here.parent / "tmp")},
                process_group=0,
                text=True,
                **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
            )
            cleanup.enter_context(process)
            cleanup.callback(kill_group, process.pid)
            return Program(process)

        yield start


def kill_group(pid):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def names_in(directory):
    return sorted(path.name for path in directory.iterdir())


def has_ended(pid):
    return not os.path.exists(f"/proc/{pid}/exe")


def naps_of(pid):
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.partition("\nvoluntary_ctxt_switches:")[2].split()[0])
    return 0


def watcher_of(here):
    """The watcher whose environment names this test's temporary directory."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_watcher = b"(watcher)" in (process / "cmdline").read_bytes()
            if is_watcher and bytes(here.parent / "tmp") in (process / "environ").read_bytes():
                return int(process.name)
    return None


def check_holds(path, *programs):
    """Each program's work is there, once, and nobody else's."""
    works = [work for program in programs for work in program.works]
    samples = [
        sample
        for sample in inprof.load(path).samples()
        if any(re.search(r"\bwork$", frame.name) for frame in sample.stack)
    ]
    assert {sample.pid for sample in samples} == {work["pid"] for work in works}
    check_count(samples, *works)


@pytest.mark.parametrize("output", ["out.inprof", pytest.param("out.pb.gz", marks=about_the_core)])
def test_all_that_sample_to_one_file_at_once_are_in_it(begin, here, output):
    endings = ["stop", "", "die", ""]
    programs = [begin(f"start work wait {ending}", output) for ending in endings]
    for program in programs:
        program.read()
    programs[0].go_on()
    assert programs[0].read() == {"stopped": 1}
    assert (here / output).exists()
    programs[2].go_on()
    programs[2].finish()
    for program in programs[1::2]:
        program.go_on()
    assert [program.finish() for program in programs] == [""] * 4
    assert names_in(here) == [output]
    check_holds(here / output, *programs)


@about_the_core
def test_a_later_run_replaces_the_file_and_leaves_a_killed_ones_parts_out(begin, here):
    killed, first, second = (f"start work {ending}" for ending in ("die", "", ""))
    for steps in killed, first, second:
        (program := begin(steps)).finish()
        if steps is killed:
            victim = program
    with pytest.warns(RuntimeWarning, match="left out .*parts"):
        check_holds(here / "out.inprof", program)
    (parts,) = here.glob("out.inprof.parts-*")
    check_holds(parts, victim)


@pytest.mark.parametrize(
    "leaving",
    [
        "fork_and_exit fork_and_vanish",
        "fork_and_vanish fork_and_vanish",
        "spawn_and_exit",
        pytest.param("daemon", marks=ruby_alone),
    ],
)
@pytest.mark.parametrize("output", ["out.inprof", ""])
def test_a_daemon_completes_the_output(begin, here, leaving, output):
    program = begin(f"start work {leaving} wait work", output)
    assert program.process.wait() == 0
    program.go_on()
    said = program.finish()
    (file,) = here.iterdir()
    assert said.endswith(f"inprof: wrote {file}\n") if not output else said == ""
    assert len({work["pid"] for work in program.works}) == 2
    check_holds(file, program)
    assert names_in(here.parent / "tmp") == []


def test_run_says_what_is_still_running(begin, here):
    program = begin("fork_and_exit work wait work", prefix=[COMMAND, "run"])
    daemon = program.read()["pid"]
    assert program.process.wait() == 0
    with pytest.warns(RuntimeWarning, match="had not finished"):
        check_holds(here / "out.inprof", program)
    program.go_on()
    said = program.finish()
    assert "wrote out.inprof so far" in said
    assert re.search(rf"still sampled: pid {daemon} \(.*The last to end completes out.inprof", said)
    assert names_in(here) == ["out.inprof"]
    check_holds(here / "out.inprof", program)


@about_the_core
def test_the_output_of_run_is_completed_when_its_daemon_is_killed(begin, here):
    program = begin("fork_and_exit wait work die", prefix=[COMMAND, "run"])
    assert program.process.wait() == 0
    program.go_on()
    program.finish()
    wait_until(lambda: names_in(here) == ["out.inprof"], "the parts to go")
    check_holds(here / "out.inprof", program)


@about_the_core
def test_run_completes_the_output_of_a_daemon_that_is_killed_after_a_cleaner(begin, here):
    program = begin("fork_and_exit work wait work die", prefix=[COMMAND, "run"])
    daemon = program.read()["pid"]
    assert program.process.wait() == 0
    os.kill(daemon, signal.SIGSTOP)  # So the watcher is the first to find the parts gone.
    (parts,) = here.glob("*.parts-*")
    parts.rename(here.parent / "gone")
    watcher = wait_until(lambda: watcher_of(here), "the watcher")
    naps = naps_of(watcher)
    wait_until(lambda: has_ended(watcher) or naps_of(watcher) > naps + 2, "the watcher to look")
    os.kill(daemon, signal.SIGCONT)
    wait_until(lambda: list(parts.glob("*.live")), "the daemon to record again")
    program.works.clear()
    program.go_on()
    program.finish()
    wait_until(lambda: has_ended(watcher), "the watcher to end")
    assert names_in(here) == ["out.inprof"]
    assert inprof.load(here / "out.inprof").stats["lost"]["removed"] > 0


@as_root
def test_run_completes_the_output_for_a_daemon_that_may_not_write_it(begin):
    with tempfile.TemporaryDirectory() as name:
        (here := Path(name)).chmod(0o755)
        program = begin("fork_and_exit drop wait work", prefix=[COMMAND, "run"], cwd=here)
        assert program.process.wait() == 0
        program.go_on()
        program.finish()
        wait_until(lambda: names_in(here) == ["out.inprof"], "the parts to go", timeout=20)
        check_holds(here / "out.inprof", program)


@about_the_core
def test_a_server_that_execs_itself_is_not_taken_for_ended(begin, here):
    program = begin("start work fork_a_waiter grow_old exec_slowly work")
    program.read()
    waiter = program.read()["waiter"]
    assert program.read() == {}
    program.go_on()
    wait_until(lambda: has_ended(waiter), "the child to end")
    assert list(here.glob("*.parts-*"))
    (here.parent / "go").touch()
    assert program.finish() == ""
    assert names_in(here) == ["out.inprof"]
    check_holds(here / "out.inprof", program)


@pytest.mark.parametrize("steps", ["start work", "start fork_and_exit wait work"])
def test_the_last_process_writes_the_file_before_it_execs_another_program(begin, here, steps):
    program = begin(f"{steps} exec_true")
    assert program.process.wait() == 0
    program.process.stdin.write("." * ("wait" in steps))
    program.process.stdin.close()
    assert program.finish() == ""
    check_holds((here / "out.inprof").rename(here / "alone.inprof"), program)


@about_the_core
@pytest.mark.parametrize("output", ["out.inprof", "out/"])
def test_run_follows_a_shell_that_starts_its_interpreters_later(begin, here, output):
    script = 'exec 3<&0; { read -r line <&3; "$@"; "$@"; true; } &'
    program = begin("work", output, prefix=[COMMAND, "run", "sh", "-c", script, "-"])
    assert program.process.wait() == 0
    program.process.stdin.close()
    assert re.search(r"still sampled: pid \d+ \(sh\)", program.finish())
    wait_until(lambda: names_in(here) == [output.rstrip("/")], "the parts to go")
    assert len(program.works) == 2
    check_holds(here / output, program)


@as_root
@about_the_core
def test_a_daemon_is_seen_on_an_overlay(begin, here):
    """There a mapping does not keep a file's lock."""
    for name in "lower", "upper", "work", "merged":
        (here / name).mkdir()
    mount = "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged"
    prefix = ["unshare", "--mount", "sh", "-ec", f'{mount}; cd merged; exec "$@"', "-"]
    program = begin("start fork_and_exit wait work", prefix=prefix)
    assert program.process.wait() == 0
    program.go_on()
    assert program.finish() == ""
    assert names_in(here / "upper") == ["out.inprof"]
    check_holds(here / "upper" / "out.inprof", program)


@python_alone
def test_nobody_waits_for_the_helpers_of_multiprocessing(tmp_path):
    program = """
        import multiprocessing, subprocess, sys, inprof
        if __name__ == "__main__":
            inprof.start("out.inprof")
            child = multiprocessing.get_context("forkserver").Process(target=int)
            child.start()
            child.join()
            # This holds their pipe open, so they outlive the program by as long as the test likes.
            from multiprocessing import resource_tracker
            subprocess.Popen(["cat"], pass_fds=[resource_tracker.getfd()], env={})
    """
    (tmp_path / "program.py").write_text(re.sub("(?m)^ {8}", "", program))
    with subprocess.Popen([sys.executable, "program.py"], cwd=tmp_path, stdin=-1) as process:
        assert process.wait() == 0
        assert names_in(tmp_path) == ["out.inprof", "program.py"]


@pytest.mark.parametrize("output", ["deep/out.inprof", "deep/out/", ""])
def test_a_cleaner_stops_nobody_and_a_stop_after_it_does(begin, here, output):
    (here / "deep").mkdir()
    program = begin("start spawn_and_go_on wait work stop", output)
    child = program.read()["pid"]
    place = here / "deep" if output else here.parent / "tmp"
    place.rename(here / "gone")
    shutil.rmtree(here / "gone")
    wait_until(lambda: list(place.rglob(f"{child}-*.inprof")), "the child to record again")
    program.go_on()
    program.read()
    lines = [program.read(), program.read()]
    assert {"running": False} in lines
    assert {"stopped": 2} in lines


@as_root
@about_the_core
def test_directories_are_made_again_as_they_were(begin, here):
    rights = {"top": (0o700, 0, 0), "top/a": (0o750, 65534, 33), "top/a/out": (0o2770, 0, 33)}
    for name, (mode, user, group) in rights.items():
        (here / name).mkdir()
        os.chown(here / name, user, group)
        (here / name).chmod(mode)
    begin("start work wait", "top/a/out/").read()
    (here / "top").rename(here / "gone")
    wait_until(lambda: list(here.glob("top/a/out/*.inprof")), "a new segment")
    found = {name: (here / name).stat() for name in rights}
    assert {n: (stat.S_IMODE(s.st_mode), s.st_uid, s.st_gid) for n, s in found.items()} == rights


@about_the_core
@pytest.mark.parametrize("removed", ["deep/*.parts-*", "deep"])
def test_an_interpreter_that_starts_just_after_a_cleaner_is_sampled(begin, here, removed):
    (here / "deep").mkdir()
    prefix = [COMMAND, "run", "sh", "-c", f'mv {removed} ../gone; "$@"', "-"]
    (program := begin("work", "deep/out.inprof", prefix=prefix)).finish()
    assert names_in(here / "deep") == ["out.inprof"]
    check_holds(here / "deep" / "out.inprof", program)


@about_the_core
@pytest.mark.parametrize(("mode", "of_parts"), [(0o600, 0o700), (0o640, 0o700), (0o644, 0o755)])
def test_parts_are_no_more_open_than_their_file(begin, here, mode, of_parts):
    (here / "out.inprof").touch()
    (here / "out.inprof").chmod(mode)
    begin("start work wait", prefix=["sh", "-c", 'umask 022; exec "$@"', "-"]).read()
    (parts,) = here.glob("out.inprof.parts-*")
    assert stat.S_IMODE(parts.stat().st_mode) == of_parts


@as_root
@about_the_core
def test_another_users_directory_is_not_recorded_into(begin, here):
    here.chmod(0o1777)
    planted = here / "out.inprof.parts-000000"
    planted.mkdir()
    planted.chmod(0o777)
    (planted / ".bait").touch()
    os.chown(planted, 65534, 65534)
    begin("start work wait").read()
    assert names_in(planted) == [".bait"]


def test_a_bare_report_finds_the_newest_recording_made_from_here(begin, here, launch):
    def reported(cwd=here, status=0):
        command = ["env", "-C", cwd, COMMAND, "report", "--by", "pid", "--json"]
        result = launch(command, env={"TMPDIR": str(here.parent / "tmp")}, status=status)
        return result.stdout, result.stderr

    assert "no recording has been made from this directory" in reported(status=2)[1]
    (elsewhere := here / "elsewhere").mkdir()
    for steps, output in ("die", ""), ("", ""), ("die", "out.pb.gz"), ("", "out/"), ("die", ""):
        (program := begin(f"start work {steps}", output)).finish()
        report, said = reported()
        assert re.search(rf'"value": ?"{program.works[0]["pid"]}\b', report)
        assert ("was killed" in said) == (steps == "die")
    begin("start work die", "", cwd=elsewhere).finish()
    assert reported()[0] == report
    assert reported(elsewhere)[0] != report
