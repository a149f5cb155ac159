"""Under the tick, each change of a thread's tags tells the sampler whose time has just passed."""

import json

import pytest

pytestmark = pytest.mark.once


def test_tags_that_no_tick_finds_still_get_their_time(workload):
    """The workload takes the kernel's timer away, so that all which it gets is from the clock."""
    result = json.loads(workload("without_ticks").stdout)
    assert result["seen"].keys() == result["truth"].keys() == {"block", "first", "second"}
    for route, seconds in result["truth"].items():
        # Up to seven ticks may still be owed, and the rest is the chance of the points.
        assert seconds - 7 * result["tick"] - 0.02 < result["seen"][route] < seconds + 0.02
