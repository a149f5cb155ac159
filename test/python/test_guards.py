"""The functions that inprof wraps behave as before."""

import sys

import pytest

FORK_WARNINGS = """
    import os, sys, threading, warnings
    from os import fork
    import inprof

    def count_warnings(forks):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for _ in range(forks):
                if fork() == 0:
                    if os.fork() == 0:
                        os._exit(0)
                    os.wait()
                    os._exit(len(caught) if threading.active_count() == 1 and forks > 1 else 0)
                assert os.wait()[1] == 0
        return len(caught)

    inprof.start("out/", timer=sys.argv[1], rate=1000)
    alone = count_warnings(15)
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    print(alone, count_warnings(1))
"""


@pytest.mark.parametrize("timer", ["auto", "thread", "itimer"])
@pytest.mark.skipif(sys.version_info < (3, 12), reason="fork does not warn")
def test_fork_warns_of_the_programs_own_threads_alone(python, timer):
    assert python(FORK_WARNINGS, timer).stdout.split() == ["0", "1"]


def test_guarded_functions_behave_as_before(python):
    python("""
        import os, pickle, signal, threading, inprof

        def describe():
            return [(repr(f), hash(f), f.__doc__, f.__text_signature__, pickle.dumps(f))
                    for f in (os.fork, os.execv, os._exit)]

        def refused(error, function, *arguments):
            try:
                function(*arguments)
            except error:
                return inprof.running()

        before = describe()
        inprof.start()
        assert describe() == before
        assert refused(TypeError, os.fork, 1)
        assert refused(TypeError, os.execv)
        assert refused(TypeError, os._exit, "1")
        assert refused(OverflowError, os._exit, 1 << 40)
        assert refused(TypeError, signal.signal, signal.SIGPROF, "not a handler")
        inprof.stop()
    """)


@pytest.mark.once
def test_threads_are_named_though_threading_is_imported_late(python):
    program = """
        import sys, inprof
        from support import burn

        with inprof.run(rate=1000) as profile:
            assert "threading" not in sys.modules
            import threading

            thread = threading.Thread(target=burn, args=[0.05], name="late")
            thread.start()
            burn(0.05)
            thread.join()
        print(*sorted({sample.thread_name for sample in profile.samples()} - {""}))
    """
    assert python(program).stdout == "MainThread late\n"
