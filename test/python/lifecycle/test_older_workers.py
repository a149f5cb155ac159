"""The workers of a pool that is older than start are sampled, or else counted as missed."""

import venv

import pytest

KEPT = """
    import concurrent.futures, multiprocessing, os, sys
    import inprof

    def job():
        before = inprof.stats()["samples"]
        while inprof.running() and inprof.stats()["samples"] < before + 10:
            sum(range(5000))
        return os.getpid()

    def wait_for_stop():
        while inprof.running():
            sum(range(5000))

    if __name__ == "__main__":
        context = multiprocessing.get_context(sys.argv[2])
        if sys.argv[1] == "Pool":
            pool = context.Pool(1)
            call = pool.apply
        else:
            pool = concurrent.futures.ProcessPoolExecutor(1, context)
            call = lambda function: pool.submit(function).result()
        with pool:
            pid = call(os.getpid)
            with inprof.run(subprocesses=False):
                assert not call(inprof.running)
            for turn in "first", "second":
                with inprof.run(rate=1000, tags={"turn": turn}) as profile, inprof.tag(who="ann"):
                    assert call(job) == pid
                own = [s for s in profile.samples() if any(".job" in f.name for f in s.stack)]
                assert sum(s.values["samples"] for s in own) >= 8
                assert all((s.pid, s.tags) == (pid, {"turn": turn, "who": "ann"}) for s in own)
                assert (profile.stats["processes"], profile.stats["missed"]) == (2, 0)
            call(wait_for_stop)
"""


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        ("Pool", "fork"),
        ("executor", "spawn"),
        pytest.param("executor", "fork", marks=pytest.mark.release),
        pytest.param("Pool", "forkserver", marks=pytest.mark.release),
    ],
)
def test_a_kept_pool_is_sampled_in_each_block(python, tmp_path, kind, method):
    (tmp_path / "tmp").mkdir()
    assert python(KEPT, kind, method, env={"TMPDIR": str(tmp_path / "tmp")}).stderr == ""
    assert list((tmp_path / "tmp").rglob("*inprof*")) == []


def test_queued_jobs_are_sampled_and_one_that_was_under_way_is_missed(python):
    result = python("""
        import concurrent.futures, multiprocessing, time, inprof
        from support import burn

        fork = multiprocessing.get_context("fork")
        gate = fork.Event()

        def under_way():
            gate.wait()
            burn(0.3)

        with concurrent.futures.ProcessPoolExecutor(1, fork) as pool:
            first = pool.submit(under_way)
            queued = [pool.submit(inprof.running) for _ in range(6)]
            while not queued[0].running():
                time.sleep(0.001)
            with inprof.run() as profile:
                gate.set()
                print(queued[-1].result())
        print(profile.stats["missed"])
    """)
    assert result.stdout == "True\n1\n"
    assert "the work that it was given before start" in result.stderr


def test_a_worker_that_has_stopped_stays_out(python):
    program = """
        import multiprocessing, inprof

        with inprof.run(), multiprocessing.get_context("fork").Pool(1, inprof.stop) as pool:
            print(pool.apply(inprof.running))
    """
    assert python(program).stdout == "False\n"


def test_a_worker_without_inprof_runs_its_jobs_and_is_counted_once(python, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    result = python("""
        import multiprocessing, os, sys
        from support import burn

        def work(pool):
            with inprof.tag(tenant="ann"):
                return pool.map(inprof.carry(abs), [-1, -2]), pool.apply(burn, [0.04])

        if __name__ == "__main__":
            import inprof

            sys.path[:] = [entry for entry in sys.path if "site-packages" not in entry]
            spawn = multiprocessing.get_context("spawn")
            spawn.set_executable(os.path.abspath("bare/bin/python"))
            with spawn.Pool(1) as older:
                print(*work(older))
                with inprof.run() as profile:
                    print(*work(older))
                print(profile.stats["missed"])
                with inprof.run() as profile, spawn.Pool(1) as younger:
                    print(*work(younger), older.apply(abs, [-3]))
                print(profile.stats["missed"])
    """)
    assert result.stdout == "[1, 2] None\n[1, 2] None\n1\n[1, 2] None 3\n2\n"
    assert result.stderr.count("bare/bin/python: inprof is not installed there\n") == 2
