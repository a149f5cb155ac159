"""The ways in which Python starts another Python."""

import json
import os
import sys
import venv

import pytest

import inprof

# A tick that finds a child in the kernel weighs 8% of its work. This many hold that noise to 0.6%.
CHILDREN = int(os.environ.get("CHILDREN", "120"))


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        *(("pool", method) for method in ("fork", "spawn", "forkserver")),
        *(("process", method) for method in ("fork", "spawn", "forkserver")),
        ("executor", "spawn"),
    ],
)
def test_short_lived_children_are_in_the_profile_once(python, tmp_path, kind, method):
    printed = python("short_children.py", kind, method, CHILDREN).stdout
    truth = [json.loads(line) for line in printed.splitlines()]
    assert len(truth) == CHILDREN
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    samples = inprof.load(tmp_path / "out.inprof").samples()
    working = [s for s in samples if any(frame.name.endswith(".work") for frame in s.stack)]
    assert {s.pid for s in working} == {pid for pid, _ in truth}
    share = sum(s.values["cpu"] for s in working) / 1e9 / sum(cpu for _, cpu in truth)
    print(f"{share:.4f}")
    assert 0.97 <= share <= 1.04


def test_an_older_forkserver_has_its_children_sampled(python):
    program = """
        import multiprocessing, inprof
        from support import burn

        if __name__ == "__main__":
            def is_sampled():
                with multiprocessing.get_context("forkserver").Pool(1) as pool:
                    pool.apply(burn, [0.05])
                    return pool.apply(inprof.running)

            print(is_sampled())
            for _ in range(2):
                with inprof.run(rate=1000) as profile:
                    print(is_sampled())
                print("support.burn" in profile.report())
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
    assert python("forks_from_thread.py", flags=["-Wignore"], timeout=10).stdout == "0\n"
    own = [s for s in inprof.load(tmp_path / "out.inprof").samples() if s.tags]
    assert sum(s.values["cpu"] for s in own) / 1e9 == pytest.approx(0.1, rel=0.15)


@pytest.mark.once
def test_a_repeated_main_module_leaves_a_finished_profile_alone(python, tmp_path):
    python("""
        import multiprocessing, inprof
        from support import burn

        inprof.start("out.inprof", rate=1000)
        if __name__ == "__main__":
            burn(0.1)
            inprof.stop()
            multiprocessing.get_context("spawn").Process(target=int).start()
    """)
    assert "support.burn" in inprof.load(tmp_path / "out.inprof").report()


@pytest.mark.once
def test_a_worker_that_cannot_be_sampled_still_serves(python):
    program = "from inprof.gunicorn import post_fork\npost_fork(None, None)"
    assert "is not sampled: " in python(program, env={"INPROF_OUTPUT": "/proc/no/"}).stderr


@pytest.mark.once
def test_the_grandchild_of_a_double_fork_is_sampled(python):
    program = """
        import os, inprof
        from support import burn

        with inprof.run(rate=1000) as profile:
            readable, writable = os.pipe()
            if os.fork() == 0:
                os.setsid()
                if os.fork() == 0:
                    os.closerange(0, 3)
                    with inprof.tag(who="daemon"):
                        burn(0.1)
                os._exit(0)
            os.close(writable)
            os.read(readable, 1)
        print(sum(s.values["cpu"] for s in profile.samples() if s.tags) / 1e9)
    """
    assert float(python(program).stdout) == pytest.approx(0.1, rel=0.15)
