"""The host notices nothing."""

import json

import pytest

import inprof

each_timer = pytest.mark.parametrize("timer", ["auto", "thread", "itimer"])


@each_timer
def test_no_sleep_in_c_is_interrupted(workload, timer):
    result = json.loads(workload("short_sleeps", timer, 5000, 5000).stdout)
    assert result["samples"] > 30
    assert result["interrupted"] == 0


@each_timer
def test_no_program_is_killed_after_exec(workload, timer):
    statuses = json.loads(workload("execs", timer, 4, status=7).stdout)
    assert statuses == {way: [7] * 4 for way in statuses}


@each_timer
def test_sampling_goes_on_after_an_exec_that_failed(workload, tmp_path, timer):
    workload("failed_exec", timer)
    assert any(sample.tags for sample in inprof.load(tmp_path / "out.inprof").samples())


@each_timer
@pytest.mark.parametrize("forbidden", [[], ["close_range"]], ids=["plain", "no_close_range"])
def test_closing_all_descriptors_harms_neither_side(workload, tmp_path, timer, forbidden):
    workload("closes_descriptors", timer, *forbidden)
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["intact"]
    assert {file.read_bytes() for file in (tmp_path / "own").iterdir()} == {b""}
    profile = inprof.load(tmp_path / "out.inprof")
    lost = profile.stats["lost"]
    assert not any(count for cause, count in lost.items() if cause != "stack")
    cpu = sum(sample.values["cpu"] for sample in profile.samples() if sample.tags) / 1e9
    assert cpu == pytest.approx(result["cpu"], rel=0.15)


def test_memory_stays_level_under_five_million_tag_values(workload, tmp_path):
    sizes = json.loads(workload("distinct_tags").stdout)
    print(f"grew by {(max(sizes) - sizes[0]) / 2**20:.2f} MiB")
    assert max(sizes) - sizes[0] < 4 << 20
    assert len({s.tags.get("request") for s in inprof.load(tmp_path / "out").samples()}) > 20
