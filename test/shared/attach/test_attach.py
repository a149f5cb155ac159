"""`inprof attach` samples a process tree for as long as it is attached, and leaves nothing."""

import sys
import time

import pytest

import inprof
from applicable import about_the_core, as_root, python_alone
from attaching import (
    each_role,
    end,
    interrupt,
    roles,
    seen,
    tell,
    wait_for_samples,
    wait_for_work_directory,
)
from paths import COMMAND
from running import holdings, is_armed, wait_until, work_directory_of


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
    wait_for_samples(work_directory_of(attacher.pid), seen(late))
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
    directory = work_directory_of(attacher.pid)
    attacher.kill()
    attacher.wait()
    wait_until(lambda: not any(map(is_armed, process.pids)), "its end", seconds)
    wait_until(lambda: not directory.exists(), "the files' removal", seconds)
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
    wait_for_samples(wait_for_work_directory(first), seen(*process.pids))
    second = begin(COMMAND, "attach", process.pid, "-r", "500", "-o", "out.inprof")
    assert "reading along" in second.stderr.readline()
    wait_for_samples(work_directory_of(first.pid), seen(*process.pids), since=time.time())
    shared_until = time.time()
    interrupt(first)
    alone_since = time.time()
    wait_for_samples(wait_for_work_directory(second), seen(*process.pids), since=alone_since)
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
    directory, least = work_directory_of(attacher.pid), int(end(process))
    assert attacher.wait(60) == 0
    assert inprof.load(tmp_path / "out.inprof").filter({"who": "child"}).stats["samples"] >= least
    assert not directory.exists()
