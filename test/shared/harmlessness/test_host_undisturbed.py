"""The host notices nothing."""

import json

import pytest

import inprof
from accounting import check_span
from applicable import about_the_core

TIMERS = ["auto", "thread", "itimer"]
each_timer = pytest.mark.parametrize("timer", TIMERS)
each_timer_in_the_core = pytest.mark.parametrize(
    "timer", [TIMERS[0], *(pytest.param(timer, marks=about_the_core) for timer in TIMERS[1:])]
)

WAYS_TO_EXEC = {
    "python": {"execv", "execvpe", "subprocess", "preexec_fn", "system", "posix_spawn"},
    "ruby": {"exec", "Kernel.exec", "Process.exec", "system", "spawn", "backticks", "popen"},
}


@each_timer_in_the_core
def test_no_sleep_in_c_is_interrupted(workload, timer):
    result = json.loads(workload("short_sleeps", timer, 5000, 5000).stdout)
    assert result["samples"] > 30
    assert result["interrupted"] == 0


@each_timer
def test_no_program_is_killed_after_exec(workload, interpreter, timer):
    statuses = json.loads(workload("execs", timer, 4, status=7).stdout)
    ways = WAYS_TO_EXEC[interpreter.language] | (set() if timer == "itimer" else {"c_execve"})
    assert statuses == {way: [7] * 4 for way in ways}


@each_timer
def test_sampling_goes_on_after_an_exec_that_failed(workload, tmp_path, timer):
    workload("failed_exec", timer)
    assert any(sample.tags for sample in inprof.load(tmp_path / "out.inprof").samples())


@each_timer_in_the_core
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
    check_span(result)
    assert cpu >= 0.85 * result["spent"] - result["lag"]


@pytest.mark.parametrize("count", [1_000_000, pytest.param(5_000_000, marks=pytest.mark.release)])
def test_memory_stays_level_under_millions_of_tag_values(workload, tmp_path, count):
    sizes = json.loads(workload("distinct_tags", count).stdout)
    print(f"grew by {(max(sizes) - sizes[0]) / 2**20:.2f} MiB")
    assert max(sizes) - sizes[0] < 4 << 20
    assert len({s.tags.get("request") for s in inprof.load(tmp_path / "out").samples()}) > 20
