"""States in which other profilers have harmed their hosts. LONG=1 runs the repetitions in full."""

import concurrent.futures
import json
import os
import platform
import re
import resource
import signal
import subprocess
import sys
import sysconfig
import tempfile

import pytest

import inprof
from accounting import check_span
from applicable import about_the_core, only_on_python, python_alone
from building import ALLOCATORS
from paths import SUPPORT

IS_LONG = os.environ.get("LONG") == "1"
MODES = {"cpu": {}, "wall": {"mode": "wall"}, "native": {"native": "true"}}
NATIVE = {"native": "true", "rate": "1000"}
each_mode = pytest.mark.parametrize("mode", MODES)


@pytest.fixture
def run(workload):
    """At the highest rate. Gives what the scenario printed, with its `errors` and its `profile`."""

    def scenario(*arguments, env=(), timeout=90, **options):
        with tempfile.TemporaryDirectory() as output:  # one that any user can reach
            os.chmod(output, 0o777)
            options = {"output": output, "rate": "10000", **options}
            variables = {f"INPROF_{name.upper()}": value for name, value in options.items()}
            ended = workload("hazards", *arguments, env=variables | dict(env), timeout=timeout)
            profile = inprof.load(output) if os.listdir(output) else None
        result = json.loads(ended.stdout)
        print(result)
        return result | {"errors": ended.stderr, "profile": profile}

    return scenario


def check_level(result):
    before, after = result["before"], result["after"]
    assert after["descriptors"] <= before["descriptors"]
    assert after["maps"] <= before["maps"] + 60
    assert after["memory"] <= before["memory"] + (8 << 20)


def check_all_time_is_shown(result):
    stats = result["profile"].stats
    assert stats["cpu"] + stats["overhead"] == pytest.approx(result["cpu"], rel=0.15)


def check_span_is_shown(result):
    check_span(result)
    assert result["profile"].stats["cpu"] == pytest.approx(result["stats"]["cpu"], abs=0.001)


def stacks_of_caller(result):
    return [[f.name for f in s.stack] for s in result["profile"].samples() if "caller" in s.tags]


def test_starts_and_stops_amid_busy_threads_leave_nothing(run):
    result = run("starts_and_stops", 10_000 if IS_LONG else 300, output="", timeout=900)
    assert result["samples"] > 0 and result["errors"] == ""
    check_level(result)


@pytest.mark.once
def test_exits_without_a_stop_keep_their_status(workload):
    ways = [("end", 0), ("exit", 3), ("c_exit", 5), ("thread_exit", 6), ("_exit", 4)]

    def leave(turn):
        way, status = ways[turn % 5]
        env = {f"INPROF_{key.upper()}": value for key, value in [*MODES.values()][turn % 3].items()}
        return workload("exits", way, "auto", "out/", status=status, env=env).stderr

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        assert set(pool.map(leave, range(1000 if IS_LONG else 15))) == {""}


has_gevent = only_on_python(not sysconfig.get_config_var("Py_GIL_DISABLED"))


@pytest.mark.parametrize(
    "patched", [[], pytest.param(["gevent"], marks=has_gevent)], ids=["plain", "gevent"]
)
def test_thousands_of_short_threads_keep_their_own_tags(run, patched):
    result = run("churn", *patched)
    seen = {
        (name, sample.tags.get("kind"))
        for sample in result["profile"].samples()
        for frame in sample.stack
        if (name := re.split("[.#]", frame.name)[-1]) in ("odd", "even")
    }
    assert seen == {("odd", "odd"), ("even", None)}
    check_level(result)


@each_mode
@python_alone
def test_subinterpreters_run_and_keep_their_time(run, mode):
    pytest.importorskip("_testcapi")
    result = run("subinterpreters", rate="1000", **MODES[mode])
    assert result["statuses"] == [0] * 4 and result["errors"] == ""
    assert {"after": "yes"} in [sample.tags for sample in result["profile"].samples()]
    check_all_time_is_shown(result)


@each_mode
@python_alone
def test_sampling_that_a_subinterpreter_starts_ends_with_it(run, mode):
    pytest.importorskip("_testcapi")
    result = run("starts_in_a_subinterpreter", rate="1000", **MODES[mode])
    if sys.version_info < (3, 12):
        assert result["errors"].endswith("in the main interpreter, or use Python 3.12\n")
    else:
        assert (result["status"], result["errors"]) == (0, "")
        assert 0.05 < result["first"] < result["inside"] + 0.05
    tagged = [sample for sample in result["profile"].samples() if sample.tags == {"after": "yes"}]
    assert "later" in {sample.thread_name for sample in tagged}


@each_mode
def test_the_smallest_stacks_have_room_for_a_sample(run, mode):
    sizes = ["THREAD_VM", "THREAD_MACHINE", "FIBER_VM", "FIBER_MACHINE"]
    result = run("small_stacks", env={f"RUBY_{s}_STACK_SIZE": "1" for s in sizes}, **MODES[mode])
    assert result["overflow"] == 0 and result["stats"]["samples"] > 300


@pytest.mark.once
@about_the_core
@pytest.mark.parametrize("limit", [("NOFILE", 0), ("MEMLOCK", 0), ("SIGPENDING", 3)], ids=str)
def test_threads_past_a_low_limit_keep_their_time(run, limit):
    result = run("limited", *limit, rate="1000")
    assert result["errors"].count("\n") <= 1
    check_span_is_shown(result)


@pytest.mark.once
@pytest.mark.parametrize(
    "limit",
    [("NOFILE", 3), ("NOFILE", 8), ("MEMLOCK", 0), ("SIGPENDING", 0), ("NPROC", 1)],
    ids=str,
)
def test_under_a_low_limit_start_samples_or_says_why_not(run, limit):
    result = run("starts_limited", *limit, rate="1000")
    if "refusal" in result:
        assert re.search("Too many open files|ulimit -u", result["refusal"])
    else:
        assert result["stats"]["samples"] > 0


@pytest.mark.once
def test_an_unlimited_stack_is_no_obstacle(launch, interpreter, tmp_path):
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the hard limit is finite")
    unlimited = ["sh", "-c", 'ulimit -s unlimited; exec "$@"', "sh"]
    launch(
        [*unlimited, *interpreter.command_for("hazards")], "sandboxed", env={"INPROF_OUTPUT": "o/"}
    )
    assert any(sample.tags for sample in inprof.load(tmp_path / "o").samples())


@each_mode
@pytest.mark.parametrize(
    "calls",
    [
        pytest.param("perf_event_open process_vm_readv", marks=about_the_core),
        "perf_event_open process_vm_readv fallocate close_range pidfd_open get_robust_list",
    ],
    ids=["container", "stricter"],
)
def test_a_sandbox_leaves_stacks_and_tags_whole(run, mode, calls):
    result = run("sandboxed", *calls.split(), rate="1000", **MODES[mode])
    assert result["stats"]["timer"] == "thread" and result["errors"] == ""
    tagged = [sample for sample in result["profile"].samples() if sample.tags]
    assert any(frame.name.endswith("burn_until_sampled") for s in tagged for frame in s.stack)
    check_span_is_shown(result)


@pytest.mark.parametrize("mode", ["native", pytest.param("cpu", marks=about_the_core)])
def test_a_sample_never_enters_the_allocator(run, tmp_path, mode):
    source, library = SUPPORT / "extensions/strict_malloc.c", tmp_path / "malloc.so"
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", "-o", library, source], check=True)
    result = run("fresh_threads_allocate", env={"LD_PRELOAD": str(library)}, **MODES[mode])
    assert result["stats"]["samples"] > 100


@pytest.mark.once
@about_the_core
@pytest.mark.parametrize(
    ("allocator", "forks"),
    [(ALLOCATORS[0], 30), *(pytest.param(a, 100, marks=pytest.mark.release) for a in ALLOCATORS)],
)
def test_forks_amid_threads_do_not_hang_under_another_allocator(run, allocator, forks):
    result = run("forks_amid_allocations", forks, env={"LD_PRELOAD": allocator}, native="true")
    assert result["errors"] == "" and result["statuses"] == [7] * forks


@pytest.mark.once
@about_the_core
def test_a_fork_that_outlasts_the_period_ends(run):
    assert run("large_forks")["errors"] == ""


@pytest.mark.once
@each_mode
def test_errno_is_kept(run, mode):
    assert set(run("calls_c", "count_changes_of_errno", 50, 51, **MODES[mode])["results"]) == {0}


@pytest.mark.once
@about_the_core
@each_mode
def test_a_timeout_that_a_signal_would_reset_runs_out(run, mode):
    assert run("calls_c", "count_tries_of_a_timeout", 200, 0, **MODES[mode])["results"] == [1]


@pytest.mark.once
def test_unwinding_a_handler_in_the_vdso_keeps_the_interpreters_frames(run):
    stacks = stacks_of_caller(run("calls_c", "burn_in_a_handler", 250, 41, **NATIVE))
    assert sum("read_the_clock" in stack for stack in stacks) > len(stacks) / 2 > 20
    assert all(any(name.endswith("calls_c") for name in stack) for stack in stacks)


@pytest.mark.once
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the assembly is for x86-64")
def test_assembly_that_cannot_be_unwound_keeps_the_interpreters_frames(run):
    stacks = stacks_of_caller(run("calls_c", "burn_in_assembly", 350, 41, **NATIVE))
    for leaf in "spin_without_entry", "spin_with_false_entry":
        assert sum(stack[-1] == leaf for stack in stacks) > len(stacks) / 4 > 10
    assert all(any(name.endswith("calls_c") for name in stack) for stack in stacks)


@pytest.mark.once
@pytest.mark.parametrize("order", ["before", "after"])
@python_alone
def test_a_real_crash_reaches_faulthandler_and_keeps_the_samples(workload, tmp_path, order):
    env = {"INPROF_OUTPUT": "out/", "INPROF_NATIVE": "true"}
    ended = workload("hazards", "crashes", order, env=env, status=-signal.SIGSEGV)
    assert re.match(r"Fatal Python error: Segmentation fault.* in crashes\n", ended.stderr, re.S)
    assert "burn_until_sampled" in inprof.load(tmp_path / "out").report()


@pytest.mark.once
@python_alone
def test_a_blocked_signal_stays_blocked_and_its_time_is_counted(run):
    result = run("blocked", rate="1000")
    assert result["is_blocked"] and result["alarms"] == 1 and result["stats"]["lost"]["signal"] > 0
    check_all_time_is_shown(result)


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_hundreds_of_deep_threads_still_advance_at_the_highest_rate(run, mode):
    result = run("deep_and_many", **MODES[mode])
    assert result["stats"]["truncated"] > 0 and result["slowdown"] < 10


@pytest.mark.once
def test_the_hosts_handlers_never_run_on_our_thread(run):
    blocked = int(re.search(r"SigBlk:\s+(\w+)", run("own_thread_mask")["status"])[1], 16)
    hosts = signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM
    assert all(blocked >> number - 1 & 1 for number in hosts)


def test_ceaseless_collection_ends_and_runs_its_finalizers(run):
    assert run("collects_always", rate="5000", timeout=60)["unfinalized"] < 10


@pytest.mark.once
@python_alone
def test_the_extension_needs_no_static_thread_local_storage():
    flags = subprocess.check_output(["readelf", "--dynamic", inprof._native.__file__], text=True)
    assert "BIND_NOW" in flags and "STATIC_TLS" not in flags
