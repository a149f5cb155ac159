"""Threads, lines and states of the stack that are CPython's own."""

import pytest

pytestmark = pytest.mark.exact


@pytest.mark.parametrize(
    ("milliseconds", "count", "blocks_signals"), [(700, 1, False), (700, 1, True), (2, 200, False)]
)
def test_native_threads_keep_their_time(python, milliseconds, count, blocks_signals):
    printed = python(f"""
        import inprof
        from support import helpers
        with inprof.run(rate=1000) as profile, inprof.tag(not_theirs=1):
            truth = sum(
                helpers.burn_on_native_thread({milliseconds} * 1000, {blocks_signals})
                for _ in range({count})
            )
        native = [s for s in profile.samples() if s.stack[-1].name == "(native thread)"]
        assert not any(s.tags for s in native)
        print(sum(s.values["cpu"] for s in native) / 1000 / truth)
        print(sum(s.values["samples"] for s in native), *{{s.thread_name for s in native}})
    """).stdout.split()
    assert float(printed[0]) == pytest.approx(1, abs=0.04)
    if count == 1:
        assert "native-worker" in printed
        assert blocks_signals or int(printed[1]) > 100


def test_lines_get_their_own_shares_on_every_thread(python):
    printed = python("""
        import collections, threading, inprof
        from support import helpers
        def work():
            for _ in range(100):
                helpers.burn_in_user_code(2700)
                helpers.burn_in_user_code(900)
        with inprof.run(rate=5000) as profile:
            threads = [threading.Thread(target=work) for _ in range(2)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        leaves = [(s.thread_id, s.stack[-1]) for s in profile.samples()]
        for thread in threads:
            lines = collections.Counter(f.line for t, f in leaves if t == thread.native_id)
            print(lines[6] / lines.total(), lines[7] / lines.total())
    """).stdout.split()
    assert list(map(float, printed)) == pytest.approx([0.75, 0.25] * 2, abs=0.06)


@pytest.mark.parametrize(
    "start", ["_thread.start_new_thread(first, ())", "greenlet(first).switch()"]
)
def test_destructors_that_run_as_the_first_frame_is_cleared_are_sampled(python, start):
    printed = python(f"""
        import _thread, threading, inprof
        from greenlet import greenlet
        from support import burn
        done = threading.Event()
        class Slow:
            def __del__(self):
                burn(0.1)
                done.set()
        def first():
            slow = Slow()
        with inprof.run(rate=1000) as profile:
            {start}
            done.wait()
        print(sum(s.stack[0].name == "__main__.Slow.__del__" for s in profile.samples()))
    """).stdout
    assert int(printed) > 10


def test_code_first_seen_while_its_globals_grow_has_its_module(python):
    printed = python("""
        import inprof, sys

        full = {"__name__": "shop", "__builtins__": {}}
        while len(full) < 5000 or sys.getsizeof(full.copy() | {"new": 1}) == sys.getsizeof(full):
            full[f"name{len(full)}"] = 1
        names = set()
        while not names:  # Under the kernel's tick, few samples fall there.
            with inprof.run(rate=5000) as profile:
                for _ in range(3000):
                    exec(compile("new = 1", "shop.py", "exec"), full.copy())
            names = {f.name for s in profile.samples() for f in s.stack if f.file == "shop.py"}
        print(*names)
    """).stdout
    assert printed == "shop.<module>\n"
