"""A job carries its submitter's tags, and a pool is otherwise as it was."""

import sys

import pytest

from applicable import only_on_python
from tenants import check_tenants

USUAL = ["threads", "ThreadPool", "to_thread", "processes:fork", "Pool:fork", "Pool:forkserver"]
ALL = [*USUAL, "processes:spawn", "processes:forkserver", "Pool:spawn"]
ALL += ["recycled_processes:spawn", "recycled_Pool:fork"]


@pytest.mark.parametrize(
    "kinds",
    [pytest.param(USUAL, marks=pytest.mark.once), pytest.param(ALL, marks=pytest.mark.release)],
)
def test_two_tenants_share_a_pool(python, kinds):
    check_tenants(python("pools.py", 3, *kinds).stdout, kinds)


def test_all_the_code_that_a_pool_runs_has_the_right_tags(python):
    """Nothing samples, and the pools' modules are imported first."""
    python("""
        import contextvars, multiprocessing.pool, queue, sys, threading
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
        import inprof
        from inprof import current_tags, tag

        fork, other = multiprocessing.get_context("fork"), contextvars.ContextVar("other")
        heard = queue.SimpleQueue()

        def hear(*_):
            heard.put(current_tags())

        def initialize():
            assert current_tags() == {}
            tag(pool="own", tenant="default").open()

        def leak():
            tag(leaked="yes").open()
            with tag(tenant="inner"):
                return current_tags()

        class Heard:
            def __reduce__(self):
                hear()
                return int, ()

        class AsTags:
            def __reduce__(self):
                return current_tags, ()

        for make in ThreadPoolExecutor, lambda *a, **k: ProcessPoolExecutor(*a, fork, **k):
            with make(1, initializer=initialize) as pool:
                with tag(tenant="ann", route="/"):
                    inner = {"pool": "own", "tenant": "inner", "route": "/", "leaked": "yes"}
                    assert pool.submit(leak).result() == inner
                with tag(pool=None):
                    assert pool.submit(current_tags).result() == {"tenant": "default"}
                assert pool.submit(current_tags).result() == {"pool": "own", "tenant": "default"}
                if make is not ThreadPoolExecutor:
                    pool.submit(int, Heard()).result()
                    assert heard.get() == {}  # on the thread that feeds the workers

        with ThreadPoolExecutor(1) as pool:
            gate = threading.Event()
            with tag(tenant="ann"):
                future = pool.submit(gate.wait)
            with tag(waiter="bob"):
                future.add_done_callback(hear)
            future.add_done_callback(hear)
            gate.set()
            assert [heard.get(), heard.get()] == [{"waiter": "bob"}, {}]
            other.set("the submitter's")
            assert pool.submit(other.get, None).result() is None
            if sys.version_info >= (3, 14):
                with tag(tenant="ann"):
                    results = pool.map(lambda _: current_tags(), range(4), buffersize=1)
                with tag(reader="bob"):
                    assert list(results) == [{"tenant": "ann"}] * 4

        with tag(tenant="founder"):
            pool = fork.Pool(1)
            with fork.Manager() as manager:
                assert manager.list([AsTags()])[0] == {}
            child = fork.Process(target=lambda: sys.exit(len(current_tags()) + 6))
            child.start()
        with pool:
            with tag(tenant="ann"):
                pool.apply_async(int, callback=hear).wait()
                pool.map_async(int, ["x"], error_callback=hear).wait()
                list(pool.imap(bool, map(hear, [1])))
            assert [heard.get() for _ in range(3)] == [{"tenant": "ann"}] * 3
            list(pool.imap(bool, map(hear, [1])))
            assert heard.get() == pool.apply(current_tags) == {}
        child.join()
        assert child.exitcode == 7  # It is no pool's, so it keeps its tags.
    """)


@pytest.mark.once
def test_a_worker_that_is_forked_in_a_block_of_the_process_does_not_keep_it(python):
    program = """
        import multiprocessing, inprof
        from support import burn_until_sampled

        def first():
            burn_until_sampled()

        def second():
            burn_until_sampled()

        with inprof.run(rate=1000) as profile:
            with inprof.tag_process(step="join"):
                pool = multiprocessing.get_context("fork").Pool(1)
                pool.apply(first)
            with pool:
                pool.apply(second)
        for job in "__main__.first", "__main__.second":
            samples = [s for s in profile.samples() if any(f.name == job for f in s.stack)]
            print({s.tags.get("step") for s in samples})
    """
    assert python(program).stdout == "{'join'}\n{None}\n"


BEHAVIOUR = """
    import contextlib, sys
    tagged = contextlib.nullcontext()
    if sys.argv[1] == "with":
        import inprof
        inprof.start()
        tagged = inprof.tag(tenant="ann")
    import concurrent.futures as futures, gc, inspect, multiprocessing.pool, re, threading
    import traceback, weakref

    def fail(*_):
        raise KeyError([frame.name for frame in traceback.extract_stack()])

    class Job:
        __call__ = fail

    def show(call, *arguments):
        try:
            print(call(*arguments))
        except Exception as error:
            print(type(error), re.sub("0x\\\\w+", "", str(error)))
            if isinstance(error, KeyError):
                print([frame.name for frame in traceback.extract_tb(error.__traceback__)])
                print(error.__cause__)

    gc.disable()
    fork = multiprocessing.get_context("fork")
    with tagged:
        for pool in futures.ThreadPoolExecutor(1), futures.ProcessPoolExecutor(1, fork):
            with pool:
                for job in fail, lambda: 1, None:
                    show(pool.submit(job).result)
                show(list, pool.map(fail, [1]))
                print(pool.submit(dict, fn=1, self=2).result(), inspect.signature(pool.map))
        for pool in fork.Pool(1), multiprocessing.pool.ThreadPool(1):
            with pool:
                show(pool.apply, fail)
                show(pool.map, lambda x: x, [1])
                show(list, pool.imap(int, map(int, "1x")))
                print(inspect.signature(pool.apply_async))
        with futures.ThreadPoolExecutor(1) as pool:
            gate, jobs = threading.Event(), [Job(), Job()]
            pool.submit(gate.wait)
            failing, cancelled = map(pool.submit, jobs)
            references = [weakref.ref(each) for each in (*jobs, failing)]
            print(cancelled.cancel())
            gate.set()
        del jobs, failing
        print([each() is None for each in references])
    print(type(futures.thread.__loader__), type(futures.thread.__spec__.loader))
"""


def test_errors_stacks_and_lifetimes_are_as_without_inprof(python):
    printed = [python(BEHAVIOUR, how, flags=["-Wignore"]).stdout for how in ("with", "without")]
    assert printed[0] == printed[1]
    assert printed[0].endswith("SourceFileLoader'>\n")


@pytest.mark.once
def test_a_function_is_asked_for_no_attribute(python):
    program = """
        import multiprocessing.pool, inprof

        class Model(dict):
            __getattr__ = dict.__getitem__

            def __call__(self, number):
                return number * self.factor

        with multiprocessing.pool.ThreadPool(1) as pool:
            print(pool.imap(Model(factor=2), [3]).next(20))
    """
    assert python(program).stdout == "6\n"


@pytest.mark.once
def test_stubs_of_the_modules_of_pools_are_left_alone(python):
    result = python("""
        import sys, types
        from unittest.mock import MagicMock

        stub = sys.modules["gevent.threadpool"] = sys.modules["billiard.pool"] = MagicMock()
        sys.modules["loky.process_executor"] = types.ModuleType("stub")
        import multiprocessing.process
        sys.modules["multiprocessing"] = None
        import inprof
        stub.ThreadPool.spawn.assert_not_called()
    """)
    assert result.stderr == ""


@pytest.mark.once
def test_a_hooked_method_can_be_taken_from_its_class(python):
    """That is how mock and wrapt find what they patch."""
    program = """
        import multiprocessing.popen_fork, inprof
        from unittest import mock

        launch = vars(multiprocessing.popen_fork.Popen)["_launch"]
        with mock.patch("multiprocessing.popen_fork.Popen._launch", lambda *given: launch(*given)):
            child = multiprocessing.get_context("fork").Process(target=print, args=["child"])
            child.start()
        child.join()
    """
    assert python(program).stdout == "child\n"


def test_a_subclass_with_its_own_worker_function_starts_it_untagged(python):
    program = """
        import concurrent.futures.thread, multiprocessing.pool, sys, threading
        from inprof import current_tags, tag

        fork = multiprocessing.get_context("fork")

        def serve(jobs):
            context = getattr(concurrent.futures.thread, "WorkerContext", None)  # from 3.14
            for _ in range(2):
                jobs.get().run(*[context(None, ())] if context else [])

        class Threads(concurrent.futures.ThreadPoolExecutor):
            def _adjust_thread_count(self):
                if not self._threads:
                    worker = threading.Thread(target=serve, args=[self._work_queue])
                    self._threads.add(worker)
                    worker.start()

        class Processes(multiprocessing.pool.Pool):
            @staticmethod
            def Process(context, target, args):
                return context.Process(target=lambda: target(*args))

        def fork_in_a_job():
            multiprocessing.current_process()._config["daemon"] = False
            child = fork.Process(target=lambda: sys.exit(len(current_tags())))
            child.start()
            child.join()
            return child.exitcode

        with tag(tenant="founder"):
            processes, threads = Processes(1, context=fork), Threads(1)
            threads.submit(int)
        with processes, threads:
            print(processes.apply(current_tags), threads.submit(current_tags).result())
            with tag(tenant="ann", route="/"):
                print(processes.apply(fork_in_a_job))
    """
    assert python(program).stdout == "{} {}\n2\n"


def test_importing_inprof_imports_no_pool(python):
    program = """
        import sys
        before = set(sys.modules)
        import inprof
        names = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(names & {"concurrent", "multiprocessing", "threading", "pickle", "functools"})
    """
    assert python(program).stdout == "set()\n"


@only_on_python(sys.version_info >= (3, 14))
def test_a_pool_of_interpreters_runs_its_jobs(python):
    program = """
        import inprof
        from concurrent.futures import InterpreterPoolExecutor

        with inprof.run(), inprof.tag(tenant="ann"), InterpreterPoolExecutor(1) as pool:
            print(pool.submit(pow, 2, 5).result())
    """
    assert python(program).stdout == "32\n"
