"""Wall mode agrees with the wall clock, and wakes no thread to find that out."""

import collections
import json
import os
import re
import signal
import tempfile

import pytest

import inprof

SAMPLES = int(os.environ.get("SAMPLES", "10000"))


def names(sample):
    return [re.split("[.#]", frame.name)[-1] for frame in sample.stack]


@pytest.mark.exact
def test_shares_and_totals_follow_the_wall_clock(workload):
    with tempfile.TemporaryDirectory() as output:  # one that a user without privilege can reach
        os.chmod(output, 0o777)
        truth = json.loads(workload("waits", env={"INPROF_OUTPUT": output}).stdout)
        profile = inprof.load(output)
    life, seen, states = truth.pop("life"), collections.Counter(), collections.Counter()
    for sample in profile.samples():
        stack, seconds = names(sample), sample.values["wall"] / 1e9
        assert sample.values["wall"] >= sample.values["cpu"]
        if "work" in stack:
            kind = next((name for name in stack if name in truth), None)
            assert kind in (None, sample.tags.get("kind"))
            seen[kind] += seconds
            states[kind, sample.thread_state] += seconds
    errors = {k: 100 * (seen[k] / seen.total() - truth[k] / life) for k in truth}
    print({k: round(v, 2) for k, v in errors.items()}, seen.total() / life, profile.stats)
    assert max(map(abs, errors.values())) < 2, errors
    assert seen.total() == pytest.approx(life, rel=0.04)
    assert states["compute", "running"] > 0.7 * seen["compute"]
    assert states["sleep", "waiting"] > 0.7 * seen["sleep"]
    assert profile.stats["wall"] / profile.stats["duration"] < 4.5, "the interpreter's own thread"
    assert (profile.stats["mode"], profile.stats["caveat"]) == ("wall", None)


@pytest.mark.exact
def test_threads_that_wake_while_they_are_read_give_no_spliced_stack(workload, tmp_path):
    workload("naps", SAMPLES, timeout=120 + SAMPLES / 500)
    profile, checked, seen = inprof.load(tmp_path / "profiles"), 0, {}
    for sample in profile.samples():
        if id(sample.stack) not in seen:
            links = [name.split("_")[1:] for name in names(sample) if name.startswith("link_")]
            chain = links[0][0] if links else None
            assert links == [[chain, str(depth)] for depth in range(len(links))]
            seen[id(sample.stack)] = chain, sample.stack
        if chain := seen[id(sample.stack)][0]:
            assert sample.tags == {"chain": chain}
            checked += sample.values["samples"] * (sample.thread_state != "running")
    print(checked, profile.stats)
    assert checked > SAMPLES / 20
    main = profile.filter(tags={"thread_id": sample.pid}).stats["wall"]
    assert main == pytest.approx(profile.stats["duration"], rel=0.25), "over many chunks"


@pytest.mark.exact
@pytest.mark.parametrize("work", ["compute", "release"])
def test_four_threads_wait_for_one_lock(workload, interpreter, tmp_path, work):
    workload("contention", work)
    states = collections.Counter()
    for sample in inprof.load(tmp_path / "profiles").filter(tags={"work": work}).samples():
        states[sample.thread_state] += sample.values["wall"]
    shares = {state: round(wall / states.total(), 3) for state, wall in states.items()}
    print(shares)
    is_serial = work == "compute" and "free-threading" not in interpreter.description
    assert shares.get("lock", 0) == pytest.approx(0.75 if is_serial else 0, abs=0.05)
    assert shares.get("waiting", 0) < 0.05


def test_no_sleep_in_c_is_interrupted(workload):
    result = json.loads(
        workload("short_sleeps", "auto", 2000, 25_000, env={"INPROF_MODE": "wall"}).stdout
    )
    assert result["samples"] > 1000
    assert result["interrupted"] == 0


def test_idle_threads_take_no_room_and_outlive_a_kill(workload, tmp_path):
    printed = workload("idle", 500, 1.5, "kill", status=-signal.SIGKILL).stdout
    before, after, stats = json.loads(printed)
    assert stats["wall"] / 501 == pytest.approx(stats["duration"], rel=0.1)
    assert after["size"] - before["size"] < stats["samples"] / 8
    profile = inprof.load(tmp_path / "profiles").filter(tags={"role": "idle"})
    assert profile.stats["threads"] == 500
    assert profile.stats["wall"] / 500 == pytest.approx(stats["duration"], abs=0.35)
