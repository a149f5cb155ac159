"""Threads, lines and states of the stack that are CPython's own."""

import json
import math

import pytest

from intervals import effective_count, sample_until_decided, share, total


@pytest.mark.exact
def test_a_native_thread_is_sampled_under_its_own_name_and_without_tags(python):
    python("""
        import inprof
        from support import helpers

        def native_samples():
            samples = inprof.snapshot().samples()
            return [s for s in samples if s.stack[-1].name == "(native thread)"]

        def count(samples):
            return sum(s.values["samples"] for s in samples if s.thread_name == "native-worker")

        with inprof.run(rate=1000), inprof.tag(not_theirs=1):
            helpers.burn_on_native_thread(20_000, True)
            # It is sampled only once it has been found, so each lives longer than the last.
            microseconds = 300_000
            while count(native_samples()) <= 100:
                assert microseconds < 10_000_000
                helpers.burn_on_native_thread(microseconds, False)
                microseconds *= 2
            assert not any(s.tags for s in native_samples())
    """)


@pytest.mark.once
@pytest.mark.statistics
@pytest.mark.parametrize(
    ("milliseconds", "count", "blocks_signals"), [(700, 1, False), (700, 1, True), (2, 200, False)]
)
def test_native_threads_keep_their_time(python, milliseconds, count, blocks_signals):
    program = f"""
        import inprof
        from support import helpers
        with inprof.run(rate=1000) as profile, inprof.tag(not_theirs=1):
            truth = sum(
                helpers.burn_on_native_thread({milliseconds} * 1000, {blocks_signals})
                for _ in range({count})
            )
        native = [s for s in profile.samples() if s.stack[-1].name == "(native thread)"]
        assert not any(s.tags for s in native)
        print(sum(s.values["cpu"] for s in native) / 1000, truth)
        print(*{{s.thread_name for s in native}})
    """
    names = set()

    def one_round():
        seen, truth, *thread_names = python(program).stdout.split()
        names.update(thread_names)
        # The time is read from clocks, so it has none of the noise of a count.
        return {"native": total(float(seen), float(truth), math.inf, within=0.04)}

    sample_until_decided(one_round, max_rounds=10)
    assert count > 1 or "native-worker" in names


@pytest.mark.exact
def test_each_sample_has_its_own_line_on_every_thread(python):
    python("""
        import collections, threading, inprof
        from support import helpers
        def work():
            while not is_enough(threading.get_native_id()):
                for _ in range(5):
                    with inprof.tag(line=7): helpers.burn_in_user_code(2700)
                    with inprof.tag(line=8): helpers.burn_in_user_code(900)
        def is_enough(thread):
            samples = [s for s in inprof.snapshot().samples() if s.tags and s.thread_id == thread]
            counts = collections.Counter(s.tags["line"] for s in samples)
            return counts["7"] >= 60 and counts["8"] >= 20
        with inprof.run(rate=5000) as profile:
            threads = [threading.Thread(target=work) for _ in range(2)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        seen = {
            (s.thread_id, s.tags["line"], *(f.line for f in s.stack if f.name == "__main__.work"))
            for s in profile.samples() if s.tags
        }
        assert seen == {(t.native_id, str(line), line) for t in threads for line in (7, 8)}, seen
    """)


@pytest.mark.once
@pytest.mark.statistics
def test_lines_get_their_own_shares_on_every_thread(python):
    program = """
        import json, threading, inprof
        from support import helpers
        def work():
            for _ in range(100):
                helpers.burn_in_user_code(2700)
                helpers.burn_in_user_code(900)
        with inprof.run(rate=5000) as profile:
            threads = [threading.Thread(target=work) for _ in range(2)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        leaves = [(s.thread_id, s.stack[-1].line, s.values["cpu"]) for s in profile.samples()]
        print(json.dumps([[rest for id, *rest in leaves if id == t.native_id] for t in threads]))
    """

    def one_round():
        readings = {}
        for thread, leaves in enumerate(json.loads(python(program).stdout)):
            weights = [cpu for _, cpu in leaves]
            for line, truth in (6, 0.75), (7, 0.25):
                seen = sum(cpu for at, cpu in leaves if at == line) / sum(weights)
                readings[thread, line] = share(seen, truth, effective_count(weights), within=0.06)
        return readings

    sample_until_decided(one_round)


@pytest.mark.exact
@pytest.mark.parametrize(
    "start", ["_thread.start_new_thread(first, ())", "greenlet(first).switch()"]
)
def test_destructors_that_run_as_the_first_frame_is_cleared_are_sampled(python, start):
    printed = python(f"""
        import _thread, threading, inprof
        from greenlet import greenlet
        from sampled import burn_until_sampled
        done = threading.Event()
        class Slow:
            def __del__(self):
                burn_until_sampled(30)
                done.set()
        def first():
            slow = Slow()
        with inprof.run(rate=1000) as profile:
            {start}
            done.wait()
        print(sum(s.stack[0].name == "__main__.Slow.__del__" for s in profile.samples()))
    """).stdout
    assert int(printed) > 10


@pytest.mark.exact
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
