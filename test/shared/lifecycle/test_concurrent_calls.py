"""Several threads may start, stop, run blocks and fork at once."""

import pytest

import inprof


@pytest.mark.once
def test_overlapping_blocks_each_get_their_own_period(workload, tmp_path):
    assert workload("overlapping_runs").stderr == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first.inprof", "second.inprof"]
    for name, expected in [("first", {"early", "both"}), ("second", {"both", "late"})]:
        samples = inprof.load(tmp_path / f"{name}.inprof").samples()
        assert {sample.tags["step"] for sample in samples if "step" in sample.tags} == expected


@pytest.mark.parametrize(
    "events",
    [pytest.param(60, marks=pytest.mark.once), pytest.param(3000, marks=pytest.mark.release)],
)
def test_a_random_mix_of_calls_raises_nothing_and_leaves_nothing(workload, events):
    assert int(workload("event_mix", "1", str(events)).stdout) > 0
