"""A fault is an error from start or a counted loss, and never harms the host."""

import json

import pytest

import inprof
from accounting import check_span
from applicable import about_the_core

pytestmark = pytest.mark.once

TIMERS = ["auto", *(pytest.param(timer, marks=about_the_core) for timer in ("thread", "itimer"))]


@pytest.mark.parametrize("owner", ["handler", "c"])
def test_a_signal_that_is_owned_is_refused_and_another_serves(workload, owner):
    result = json.loads(workload("takes_signal", owner, "before").stdout)
    assert "SIGPROF" in result["refusal"] and "signal=" in result["refusal"]
    assert result["stats"]["samples"] > 0 and not result["calls"]


@pytest.mark.parametrize("timer", TIMERS)
@pytest.mark.parametrize("taker", ["handler", "c", "default"])
def test_a_signal_taken_later_ends_the_sampling_and_says_so_once(workload, taker, timer):
    process = workload("takes_signal", taker, timer)
    result = json.loads(process.stdout)
    assert not result["running"] and not result["calls"]
    assert result["stats"]["samples"] > 0 and "SIGPROF" in result["stats"]["error"]
    (line,) = process.stderr.splitlines()
    assert "SIGPROF" in line and "`signal`" in line


@about_the_core
def test_a_full_disk_is_a_counted_loss(workload, tmp_path):
    result = workload("full_disk")
    figures = json.loads(result.stdout)
    (line,) = result.stderr.splitlines()
    assert "cannot write" in line
    profile = inprof.load(tmp_path / "out")
    assert profile.stats["lost"]["disk"] == figures["stats"]["lost"]["disk"] > 0
    assert profile.stats["cpu"] == pytest.approx(figures["stats"]["cpu"])
    check_span(figures)
    assert {"before", "after"} <= {sample.tags.get("phase") for sample in profile.samples()}
    assert "(lost)" in profile.report()


@pytest.mark.parametrize("moment", ["start", "stop", "save", "exit"])
def test_a_file_size_limit_never_kills_the_host(workload, moment):
    assert "File too large" in workload("size_limit", moment).stderr


@pytest.mark.parametrize(
    ("forbidden", "timer"),
    [(["perf_event_open"], "thread"), (["perf_event_open", "timer_create"], "itimer")],
)
def test_auto_falls_back_and_a_named_timer_does_not(workload, forbidden, timer):
    process = workload("forbidden_timers", *forbidden)
    result = json.loads(process.stdout)
    assert "timer" in result["refusal"]
    assert result["stats"]["timer"] == timer and result["stats"]["samples"] > 0
    assert ("setitimer" in process.stderr) == (timer == "itimer")
