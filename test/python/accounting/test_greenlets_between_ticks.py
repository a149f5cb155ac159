"""Under the tick, a switch of greenlets tells the sampler whose time has just passed."""

import json

import greenlet
import pytest

import inprof


def test_greenlets_that_no_tick_finds_still_get_their_time(workload):
    result = json.loads(workload("without_ticks", "greenlets").stdout)
    assert result["seen"].keys() == result["truth"].keys() == {"first", "second"}
    for route, seconds in result["truth"].items():
        # Up to seven ticks may still be owed, and the rest is the chance of the points.
        assert seconds - 7 * result["tick"] - 0.02 < result["seen"][route] < seconds + 0.02


def tag_in_a_greenlet():
    def request():
        with inprof.tag(route="any"):
            pass

    greenlet.greenlet(request).switch()


@pytest.mark.parametrize("own", [None, lambda event, greenlets: None])
def test_the_programs_trace_function_stays_and_ours_goes_after_stop(own):
    greenlet.settrace(own)
    try:
        with inprof.run(timer="thread"):
            tag_in_a_greenlet()
            assert greenlet.gettrace() is own if own else greenlet.gettrace()
        tag_in_a_greenlet()
        assert greenlet.gettrace() is own
    finally:
        greenlet.settrace(None)
