"""Processes that come through exec, or change their user, are in the one profile."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

import inprof
from accounting import check_count, total_of
from applicable import about_the_core, as_root, python_alone
from chunks import read_chunks
from intervals import sample_until_decided
from paths import ROOT, workload_path

FORKS = int(os.environ.get("FORKS", "300"))
PYTHON_RELAY = [sys.executable, workload_path("relay.py")]
ENVIRONMENT = {"INPROF_OUTPUT": "out.inprof", "INPROF_RATE": "1000"}


def working(profile):
    return [s for s in profile.samples() if any(re.search(r"\bwork$", f.name) for f in s.stack)]


def check_work(profile, printed):
    """Each relay's work is there, once."""
    works, samples = [json.loads(line) for line in printed.splitlines()], working(profile)
    assert {sample.pid for sample in samples} == {work["pid"] for work in works}
    for pid in {work["pid"] for work in works}:
        check_count([s for s in samples if s.pid == pid], *(w for w in works if w["pid"] == pid))
    assert profile.stats["processes"] == len(works)
    return works


@pytest.mark.parametrize("way", ["spawn", "system", "exec"])
def test_children_are_followed_from_one_language_to_the_other_and_back(
    workload, interpreter, tmp_path, way
):
    chain = [way, *PYTHON_RELAY, way, *interpreter.command_for("relay")]
    tags = {"odd &%20": "é= ;\n"}
    env = ENVIRONMENT | {"INPROF_TAGS": "odd &%20=é= ;\n"}
    result = workload("starts_then_relays", *chain, env=env)
    assert result.stderr == ""
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    profile = inprof.load(tmp_path / "out.inprof")
    works = check_work(profile, result.stdout)
    assert all(sample.tags == tags for sample in profile.samples())

    processes = {chunk.process["id"]: chunk.process for chunk in read_chunks(tmp_path)}
    first, second, third = sorted(processes.values(), key=lambda p: p["start"])
    assert [p["pid"] for p in (first, second, third)] == [work["pid"] for work in works]
    assert (second["parent_id"], third["parent_id"]) == (first["id"], second["id"])
    assert second["command"] == [*map(str, PYTHON_RELAY)]
    assert way != "spawn" or third["parent_pid"] == second["pid"]


@pytest.mark.statistics
def test_the_time_of_a_chain_of_processes_is_true(workload, interpreter, tmp_path):
    chain = ["exec", *PYTHON_RELAY, "spawn", *interpreter.command_for("relay")]

    def one_round():
        result = workload("starts_then_relays", *chain, env=ENVIRONMENT | {"SAMPLES_OF_WORK": "80"})
        profile = inprof.load(tmp_path / "out.inprof")
        return {"all": total_of(working(profile), check_work(profile, result.stdout), 0.1)}

    sample_until_decided(one_round)


def test_a_program_that_execs_itself_and_starts_again_keeps_one_profile(
    workload, interpreter, tmp_path
):
    again = [*interpreter.command_for("starts_then_relays"), "again"]
    result = workload("starts_then_relays", "exec", *again, env=ENVIRONMENT)
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    first, second = map(json.loads, result.stdout.splitlines())
    assert first["least"] and second["least"]
    check_count(working(inprof.load(tmp_path / "out.inprof")), first, second)


def test_children_can_be_left_out(workload, interpreter, tmp_path):
    env = ENVIRONMENT | {"INPROF_SUBPROCESSES": "false"}
    result = workload("starts_then_relays", "spawn", *interpreter.command_for("relay"), env=env)
    check_work(inprof.load(tmp_path / "out.inprof"), result.stdout.splitlines()[0])


@pytest.mark.parametrize("output", ["out.inprof", "out/"])
def test_stop_reaches_spawned_children_and_puts_the_environment_back(workload, tmp_path, output):
    env = {"INPROF_OUTPUT": output, "PYTHONPATH": "own", "RUBYOPT": "-W1"}
    result = workload("stops_spawned", env=env)
    assert (json.loads(result.stdout), result.stderr) == (["first:own", "-W1 -w"], "")
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} == {".inprof"}


@pytest.mark.parametrize("output", ["out.inprof", "out/"])
def test_a_child_that_outlives_its_parent_runs_on(workload, interpreter, tmp_path, output):
    until_first_line = '{ "$@" & } | { read -r line; echo "$line"; exec 3<&0; cat <&3 & }'
    in_background = ["sh", "-c", until_first_line, "-"]
    relay = interpreter.command_for("relay")
    chain = ["spawn", *in_background, *relay, "spawn", *relay, "spawn", *relay]
    result = workload("starts_then_relays", *chain, env=ENVIRONMENT | {"INPROF_OUTPUT": output})
    assert (len(result.stdout.splitlines()), result.stderr) == (4, "")
    assert [path.name for path in tmp_path.iterdir()] == [output.rstrip("/")]
    if output == "out/":
        check_work(inprof.load(tmp_path / output), result.stdout)


@pytest.mark.once
@as_root
@pytest.mark.parametrize("output", ["out.inprof", "out/", ""])
def test_sampling_goes_on_through_a_change_of_user(workload, tmp_path, output):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        result = workload("changes_user", env={"INPROF_OUTPUT": output and f"{directory}/{output}"})
        profile = inprof.load(Path(directory, output) if output else tmp_path)
        assert not list(Path(directory).rglob("*.live"))
    assert result.stderr.count("inprof:") == (0 if output else 1)
    works = [json.loads(line) for line in result.stdout.splitlines()]
    assert sorted(work["who"] for work in works) == ["child", "grandchild"]
    for work in works:
        check_count(profile.filter({"who": work["who"]}).samples(), work)


@pytest.mark.statistics
@about_the_core
@as_root
def test_the_time_after_a_change_of_user_is_true(workload):
    def one_round():
        with tempfile.TemporaryDirectory() as directory:
            os.chmod(directory, 0o755)
            env = {"INPROF_OUTPUT": directory, "SAMPLES_OF_WORK": "150"}
            works = map(json.loads, workload("changes_user", env=env).stdout.splitlines())
            profile = inprof.load(directory)
        return {
            work["who"]: total_of(profile.filter({"who": work["who"]}).samples(), [work], 0.1)
            for work in works
        }

    sample_until_decided(one_round)


@pytest.mark.once
@as_root
@pytest.mark.parametrize("is_joined", [False, True])
def test_ruby_starts_under_other_effective_ids_and_is_followed_after_them(
    launch, interpreter, is_joined
):
    if not os.path.exists("/usr/bin/ruby"):
        pytest.skip("it needs a Ruby that every user may run")
    prefix = [sys.executable, "-m", "inprof", "run"] * is_joined
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        child = ["/usr/bin/ruby", Path(directory, "child.rb")]
        child[1].write_text("p defined?(Inprof) && Inprof.running? || false")
        command = [*prefix, *interpreter.command_for("changes_effective_ids"), *child]
        libraries = f"{ROOT}/build/ruby/3.1/lib:{ROOT}/lib/ruby"
        result = launch(command, env={"INPROF_OUTPUT": directory, "RUBYLIB": libraries})
    assert result.stdout.split() == ["false", "true"] * 2


@pytest.mark.once
@python_alone
@as_root
def test_roots_children_go_on_when_it_becomes_another_user(python):
    program = """
        import os, subprocess, sys, inprof
        inprof.start()
        # Each snapshot has a pass look whether the sampling has been stopped from above.
        code = "import inprof, sampled, sys; print(flush=True); input(); "
        code += "[(sampled.burn_until_sampled(), inprof.snapshot()) for _ in range(2)]; "
        code += "print(inprof.running(), file=sys.stderr)"
        child = subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1)
        child.stdout.readline()
        os.setuid(65534)
        child.communicate(b"\\n")
    """
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        assert python(program, env={"INPROF_OUTPUT": directory}).stderr == "True\n"


@pytest.mark.once
@pytest.mark.skipif(not os.path.exists("/proc/self/timers"), reason="the kernel lists no timers")
def test_forks_leak_nothing(workload, tmp_path):
    """FORKS=5000 makes a long run."""
    result = workload("many_forks", FORKS, env={"INPROF_OUTPUT": "out.inprof"}, timeout=60 + FORKS)
    print(result.stdout)
    growth = [late - early for early, late in zip(*json.loads(result.stdout), strict=True)]
    descriptors, timers, mappings, kibibytes = growth
    assert (descriptors, timers) == (0, 0)
    assert mappings <= 4
    assert kibibytes < 1024
    assert inprof.load(tmp_path / "out.inprof").stats["processes"] == FORKS + 1


@pytest.mark.once
@python_alone
@as_root
def test_roots_recording_is_held_open_when_start_returns(python):
    """C code may give up root straight afterwards, and nothing could open the file then."""
    program = """
        import contextlib, glob, os, inprof
        # On one core and under this policy, a new thread waits until this one pauses.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        with contextlib.suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        inprof.start("out/", subprocesses=False)
        held = [*map(os.path.realpath, glob.glob("/proc/self/task/*/fd/*"))]
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        print(sum(path.endswith(".0.inprof") for path in held))
    """
    assert python(program).stdout == "1\n"
