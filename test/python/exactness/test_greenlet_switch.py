"""In mid-switch a thread's state is part one greenlet's and part another's."""

import json
import sys
import textwrap

import pytest

from applicable import only_where

pytestmark = pytest.mark.exact


with_cframes = only_where(lambda *_, **__: sys.version_info < (3, 13))


@pytest.fixture
def seconds_by_leaf(python):
    """Runs the body two frames deep, with the addresses of two fields of the thread's state."""

    def run(body):
        prelude = """
            import collections, ctypes, json, sys, greenlet, inprof
            from ctypes import addressof, c_size_t, c_void_p
            from support import helpers, storm
            ctypes.pythonapi.PyThreadState_Get.restype = c_void_p
            state, is_3_11 = ctypes.pythonapi.PyThreadState_Get(), sys.version_info < (3, 12)
            cframe, datastack_chunk = c_void_p(state + 56), c_void_p(state + [232, 296][is_3_11])
            outermost_frame = c_void_p.from_address(id(sys._getframe()) + 24).value
            def inner():
        """
        ending = """
            with inprof.run(timer="thread", max_depth=65535) as profile, storm(100_000):
                while not inprof.stats()["samples"]:  # The first weighs a whole period.
                    pass
                inner()
            seconds = collections.Counter()
            for sample in profile.samples():
                seconds[sample.stack[-1].name] += sample.values["cpu"] / 1e9
            print(json.dumps(seconds))
        """
        parts = map(textwrap.dedent, (prelude, body, ending))
        program = next(parts) + textwrap.indent(next(parts), "    ") + next(parts)
        return json.loads(python(program).stdout)

    return run


@with_cframes
@pytest.mark.parametrize(
    ("bytes_below", "leaf"),
    [(16384, "(greenlet switch)"), (0, "(lost)"), (1 << 32, "(lost)")],
    ids=["left behind", "overwritten", "on another stack"],
)
def test_leftovers_that_name_a_frame_do_not_cut_the_stack(seconds_by_leaf, bytes_below, leaf):
    seconds = seconds_by_leaf(f"""
        zeros = (c_void_p * 3)()
        leftovers = (c_void_p * 3)(*[0] * is_3_11, outermost_frame, addressof(zeros))
        helpers.burn_with_record_replaced(cframe, leftovers, c_size_t({bytes_below}), 50_000)
    """)
    assert seconds.get(leaf, 0) > 0.045, seconds


@with_cframes
def test_a_greenlet_that_has_ended_is_not_given_the_frames_of_the_next(seconds_by_leaf):
    seconds = seconds_by_leaf("helpers.burn_with_pointer_cleared(datastack_chunk, 50_000)")
    assert seconds.get("(native thread)", 0) > 0.045, seconds


def test_the_copy_of_a_stack_is_not_charged_to_a_part_of_it(python):
    printed = python("""
        import inprof
        from greenlet import getcurrent, greenlet
        def produce():
            while True:
                yield main.switch()
        def consume(items):
            while True:
                next(items)
        main, other = getcurrent(), greenlet(consume)
        other.switch(produce())
        with inprof.run(mode="alloc") as profile:
            for _ in range(100_000):
                other.switch()
        print(*{sample.stack[-1].name for sample in profile.samples()}, sep="\\n")
    """).stdout
    leaves = set(printed.splitlines())
    assert leaves & {"__main__.produce", "(greenlet switch)"}
    assert not leaves & {"__main__.consume", "(lost)"}
