"""Times stay true when the system's clock is set or the process is stopped."""

import json

import pytest

import inprof
from building import build
from paths import COMMAND
from receiver import recorded

pytestmark = pytest.mark.once


PRELUDE = """
        import json, os, signal, subprocess, sys, threading, time
        import inprof
        from support import burn_until_sampled

        def work(route):
            with inprof.tag(route=route):
                # In wall mode, looks at other threads count as samples too.
                sampled = inprof.stats()["cpu"]
                while inprof.stats()["cpu"] == sampled:
                    burn_until_sampled()

        def in_child(route):
            if (pid := os.fork()) == 0:
                work(route)
                os._exit(0)
            os.waitpid(pid, 0)

        def step_clock():
            with open("clock", "w") as file:
                file.truncate(86400 + int(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build("false_clocks.c", tmp_path_factory.mktemp("clocks") / "false_clocks.so")


@pytest.fixture
def settable(library, tmp_path):
    return {"LD_PRELOAD": str(library), "CLOCK_FILE": str(tmp_path / "clock")}


def routes_of(profile):
    return list(dict.fromkeys(s.tags["route"] for s in profile.samples() if "route" in s.tags))


@pytest.mark.parametrize("step", [3600, -3600])
def test_a_step_of_the_clock_changes_no_length_and_no_order(python, settable, tmp_path, step):
    program = """
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        began = time.monotonic()
        inprof.start("out/", mode="wall", rate=1000)
        work("before")
        in_child("child before")
        with inprof.run("across.inprof"):
            work("inside")
            step_clock()
            in_child("child inside")
        with inprof.run("after.inprof"):
            work("after")
        inprof.stop()
        print(json.dumps([time.monotonic() - began, time.time()]))
    """
    life, end = json.loads(python(PRELUDE + program, step, env=settable).stdout)
    whole = inprof.load(tmp_path / "out")
    assert routes_of(whole) == ["before", "child before", "inside", "child inside", "after"]
    assert whole.stats["duration"] <= life
    assert whole.stats["wall"] <= 4 * life
    assert all(end - life - 0.1 <= sample.time <= end for sample in whole.samples())
    assert routes_of(inprof.load(tmp_path / "across.inprof")) == ["inside", "child inside"]
    assert routes_of(inprof.load(tmp_path / "after.inprof")) == ["after"]


def test_code_that_is_loaded_after_a_step_keeps_its_source(python, launch, settable, tmp_path):
    program = """
        inprof.start("out.inprof", rate=1000)
        step_clock()
        while time.process_time() < 0.05:  # The kernel tells a process's start to 10 ms.
            pass
        with open("late.py", "w") as file:
            file.write("def run(work):\\n    work('late')  # HOT\\n")
        sys.path.append(os.getcwd())
        __import__("late").run(work)
    """
    python(PRELUDE + program, 3600, env=settable)
    assert "# HOT" in launch([COMMAND, "annotate", "out.inprof", "--only", "late.py"]).stdout


def test_a_killed_process_is_dated_as_its_tree_is(python, settable, tmp_path):
    program = """
        inprof.start("out/", rate=1000)
        if (pid := os.fork()) == 0:
            work("killed")
            os.kill(os.getpid(), signal.SIGKILL)
        os.waitpid(pid, 0)
        step_clock()
        work("after")
    """
    python(PRELUDE + program, -3600, env=settable)
    assert routes_of(inprof.load(tmp_path / "out")) == ["killed", "after"]


@pytest.mark.parametrize("step", [1800, -1800])
def test_all_is_pushed_across_a_step(python, settable, receiver, tmp_path, step):
    program = """
        inprof.start("out/", rate=1000, server=sys.argv[2], service="shop")
        work("before")
        step_clock()
        work("after")
        inprof.stop()
    """
    settings = {"no_proxy": "*", "_INPROF_PUSH_FINISH_MS": "60000"}
    python(PRELUDE + program, step, receiver.url, env=settable | settings)
    assert receiver.totals("route") == recorded(inprof.load(tmp_path / "out"), "route")


def test_wall_mode_is_refused_where_cpu_clocks_tick(python, launch, library):
    coarse = {"LD_PRELOAD": str(library), "COARSE_CLOCKS": "1"}
    cause = "mode=wall cannot work here: the CPU clocks move only in whole ticks"
    assert cause in python("import inprof; inprof.start(mode='wall')", env=coarse, status=1).stderr
    assert cause in launch([COMMAND, "run", "--mode", "wall", "true"], env=coarse, status=1).stderr
    python(PRELUDE + "        with inprof.run(): work('cpu')", env=coarse)


def test_a_stop_counts_where_each_thread_stood(python, tmp_path):
    program = """
        def wait_for_samples():
            wanted = inprof.stats()["samples"] + 50
            while inprof.stats()["samples"] < wanted:
                time.sleep(0.001)

        def wait_then_go_on():
            with inprof.tag(route="stopped"):
                os.read(reader, 1)
            with inprof.tag(route="next"):
                wait_for_samples()

        def wait_then_end():
            with inprof.tag(route="ends"):
                os.read(reader, 1)

        reader, writer = os.pipe()
        inprof.start("out.inprof", mode="wall", rate=1000)
        threads = [threading.Thread(target=each) for each in (wait_then_go_on, wait_then_end)]
        for thread in threads:
            thread.start()
        while {"stopped", "ends"} - {s.tags.get("route") for s in inprof.snapshot().samples()}:
            time.sleep(0.001)
        wait_for_samples()
        script = "kill -STOP $PPID; sleep 1; printf xx; kill -CONT $PPID"
        subprocess.run(["sh", "-c", script], stdout=writer, check=True)
        for thread in threads:
            thread.join()
        inprof.stop()
    """
    python(PRELUDE + program)
    seconds = recorded(inprof.load(tmp_path / "out.inprof"), "route", "wall")
    assert min(seconds["stopped"], seconds["ends"]) > 0.7e9


def test_a_thread_that_runs_while_the_disk_holds_up_the_looks_has_not_stopped(python, library):
    program = """
        inprof.start("out.inprof", mode="wall", rate=1000)
        work("before")
        open("hold", "w").close()
        while not os.path.getsize("hold"):
            burn_until_sampled()
        until = time.thread_time() + 0.15
        while time.thread_time() < until:
            pass
        time.sleep(0.7)
        os.remove("hold")
        work("after")
        assert inprof.stop().stats["lost"]["stack"] > 0
    """
    python(PRELUDE + program, env={"LD_PRELOAD": str(library), "HOLD_FILE": "hold"})
