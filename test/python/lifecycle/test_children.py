"""The ways in which Python starts another Python."""

import json
import sys
import venv

import pytest

import inprof
from intervals import effective_count, sample_until_decided, total, weights_of

WAYS = [
    *(("pool", method) for method in ("fork", "spawn", "forkserver")),
    *(("process", method) for method in ("fork", "spawn", "forkserver")),
    ("executor", "spawn"),
]
# A forked child's timers are armed again. A spawned one's begin as those of any program do.
WEIGHED_WAY = ("process", "fork")


def count_of(samples):
    return sum(sample.values["samples"] for sample in samples)


def run_children(python, tmp_path, kind, method, count, measure):
    """Gives what each job printed, and the samples of their work."""
    printed = python("short_children.py", kind, method, count, measure).stdout
    jobs = [json.loads(line) for line in printed.splitlines()]
    assert len(jobs) == count
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    samples = inprof.load(tmp_path / "out.inprof").samples()
    working = [s for s in samples if any(frame.name.endswith(".work") for frame in s.stack)]
    (tmp_path / "out.inprof").unlink()
    return jobs, working


@pytest.mark.parametrize(("kind", "method"), WAYS)
def test_short_lived_children_are_in_the_profile_once(python, tmp_path, kind, method):
    jobs, working = run_children(python, tmp_path, kind, method, 8, "samples")
    pids = {pid for pid, _, _ in jobs}
    assert {sample.pid for sample in working} == pids
    for pid in pids:
        _, least, most = map(sum, zip(*(job for job in jobs if job[0] == pid), strict=True))
        assert least <= count_of(s for s in working if s.pid == pid) <= most


@pytest.mark.statistics
@pytest.mark.parametrize(
    ("kind", "method"),
    [pytest.param(*way, marks=() if way == WEIGHED_WAY else pytest.mark.release) for way in WAYS],
)
def test_short_lived_children_have_their_true_time(python, tmp_path, kind, method):
    def one_round():
        jobs, working = run_children(python, tmp_path, kind, method, 20, "seconds")
        weights, truth = weights_of(working), sum(seconds for _, seconds, _ in jobs)
        return {"cpu": total(sum(weights), truth, effective_count(weights), within=(-0.03, 0.04))}

    sample_until_decided(one_round)


def test_an_older_forkserver_has_its_children_sampled(python):
    program = """
        import multiprocessing, inprof
        from support import burn_until_sampled

        if __name__ == "__main__":
            def is_sampled():
                with multiprocessing.get_context("forkserver").Pool(1) as pool:
                    if inprof.running():
                        pool.apply(burn_until_sampled, [20])
                    return pool.apply(inprof.running)

            print(is_sampled())
            for _ in range(2):
                with inprof.run(rate=1000) as profile:
                    print(is_sampled())
                names = {frame.name for sample in profile.samples() for frame in sample.stack}
                print("support.burn_until_sampled" in names)
            print(is_sampled())
    """
    assert python(program).stdout.split() == ["False", *["True"] * 4, "False"]


@pytest.mark.parametrize("how", ["-I", "-E", "PYTHONPATH="])
def test_a_child_that_ignores_the_path_is_followed(python, how):
    command = ["env", how, sys.executable] if "=" in how else [sys.executable, how]
    command += ["-c", "import inprof; print(inprof.running())"]
    program = f"import inprof, subprocess\nwith inprof.run(): subprocess.run({command})"
    assert python(program).stdout == "True\n"


@pytest.mark.parametrize("has_own", [True, False])
def test_the_users_sitecustomize_and_path_are_as_they_were(python, launch, tmp_path, has_own):
    (tmp_path / "own").mkdir()
    if has_own:
        (tmp_path / "own" / "sitecustomize.py").write_text("print('customized', flush=True)")
    code = "import sys; print(sys.path, sys.modules.get('sitecustomize'))"
    command, env = [sys.executable, "-c", code], {"PYTHONPATH": str(tmp_path / "own")}
    program = f"import inprof, subprocess\nwith inprof.run(): subprocess.run({command})"
    plain, followed = launch(command, env=env), python(program, env=env)
    assert ("customized" in plain.stdout) == has_own
    assert (followed.stdout, followed.stderr) == ("customized\n" * has_own + plain.stdout, "")


def test_a_python_without_inprof_runs_and_is_counted(python, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    result = python("""
        import inprof, subprocess
        with inprof.run("out.inprof") as profile:
            subprocess.run(["bare/bin/python", "-c", "print('ran')"], check=True)
        print(profile.stats["missed"], inprof.load("out.inprof").stats["missed"])
    """)
    assert result.stdout == "ran\n1 1\n"
    bare = tmp_path / "bare/bin/python"
    assert result.stderr == f"inprof: missed 1 process: {bare}: inprof is not installed there\n"


def test_a_child_ends_when_the_thread_that_forked_it_returns(python, tmp_path):
    assert python("forks_from_thread.py", flags=["-Wignore"], timeout=60).stdout == "0\n"
    own = [s for s in inprof.load(tmp_path / "out.inprof").samples() if s.tags]
    assert count_of(own) >= 20


@pytest.mark.once
def test_a_repeated_main_module_leaves_a_finished_profile_alone(python, tmp_path):
    python("""
        import multiprocessing, inprof
        from support import burn_until_sampled

        inprof.start("out.inprof", rate=1000)
        if __name__ == "__main__":
            burn_until_sampled(20)
            inprof.stop()
            multiprocessing.get_context("spawn").Process(target=int).start()
    """)
    assert "support.burn_until_sampled" in inprof.load(tmp_path / "out.inprof").report()


@pytest.mark.once
def test_a_worker_that_cannot_be_sampled_still_serves(python):
    program = "from inprof.gunicorn import post_fork\npost_fork(None, None)"
    assert "is not sampled: " in python(program, env={"INPROF_OUTPUT": "/proc/no/"}).stderr


@pytest.mark.once
def test_the_grandchild_of_a_double_fork_is_sampled(python):
    program = """
        import os, inprof
        from support import burn_until_sampled

        with inprof.run(rate=1000) as profile:
            readable, writable = os.pipe()
            if os.fork() == 0:
                os.setsid()
                if os.fork() == 0:
                    os.closerange(0, 3)
                    with inprof.tag(who="daemon"):
                        burn_until_sampled(20)
                os._exit(0)
            os.close(writable)
            os.read(readable, 1)
        print(sum(s.values["samples"] for s in profile.samples() if s.tags))
    """
    assert int(python(program).stdout) >= 20
