"""The functions that inprof wraps behave as before."""

import sys

import pytest

FORK_WARNINGS = """
    import os, sys, threading, time, warnings
    from os import fork
    import inprof

    def count_warnings(fork, forks, in_child=lambda: 0):
        count = 0
        while forks:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                began = time.monotonic()
                if fork() == 0:
                    os._exit(in_child())
                # A fork waits only this long for inprof's thread to end, which may be off its core.
                is_in_time = time.monotonic() - began < 0.1
            assert os.wait()[1] == 0
            count += is_in_time * len(caught)
            forks -= is_in_time
        return count

    inprof.start("out/", timer=sys.argv[1], rate=1000)
    alone = count_warnings(fork, 15, lambda: count_warnings(os.fork, 1))
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    print(alone, count_warnings(fork, 1))
"""

if sys.version_info >= (3, 12):  # Before that, fork does not warn.

    @pytest.mark.parametrize("timer", ["auto", "thread", "itimer"])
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
        from sampled import burn_until_seen

        with inprof.run(rate=1000) as profile:
            assert "threading" not in sys.modules
            import threading

            def work():
                burn_until_seen(lambda s: s.tags and s.thread_id == threading.get_native_id())

            thread = threading.Thread(target=inprof.tag(a=1)(work), name="late")
            thread.start()
            inprof.tag(a=1)(work)()
            thread.join()
        print(*sorted({sample.thread_name for sample in profile.samples()} - {""}))
    """
    assert python(program).stdout == "MainThread late\n"
