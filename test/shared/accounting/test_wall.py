"""Wall mode agrees with the wall clock, and wakes no thread to find that out."""

import collections
import json
import math
import os
import re
import shutil
import signal
import tempfile

import pytest

import inprof
from applicable import UNDER_ASAN
from intervals import effective_count, sample_until_decided, share, total, weights_of
from running import wait_until

SAMPLES = int(os.environ.get("SAMPLES", "10000"))


def names(sample):
    return [re.split("[.#]", frame.name)[-1] for frame in sample.stack]


def take_profile(tmp_path):
    """Leaves the directory free for another round."""
    profile = inprof.load(tmp_path / "profiles")
    shutil.rmtree(tmp_path / "profiles")
    return profile


def seconds_of(samples, state=None):
    return sum(s.values["wall"] for s in samples if state in (None, s.thread_state)) / 1e9


def count_of(samples):
    return effective_count(weights_of(samples, "wall"))


def run_waits(workload, samples):
    """Gives the true seconds and the samples of each kind of work, and the profile."""
    with tempfile.TemporaryDirectory() as output:  # one that a user without privilege can reach
        os.chmod(output, 0o777)
        truth = json.loads(workload("waits", samples, env={"INPROF_OUTPUT": output}).stdout)
        profile = inprof.load(output)
    seen = collections.defaultdict(list)
    for sample in profile.samples():
        assert sample.values["wall"] >= sample.values["cpu"]
        if "work" in (stack := names(sample)):
            kind = next((name for name in stack if name in truth), None)
            assert kind in (None, sample.tags.get("kind"))
            seen[kind].append(sample)
    assert (profile.stats["mode"], profile.stats["caveat"]) == ("wall", None)
    return truth, seen, profile


@pytest.mark.exact
def test_each_wait_has_its_own_stack_and_tags(workload):
    missing = {
        ("compute", "running"),
        *((kind, "waiting") for kind in ("sleep", "take", "receive")),
    }

    def has_seen_all():
        _, seen, profile = run_waits(workload, 2000)
        waiters = {s.thread_id for s in profile.samples() if s.thread_state == "waiting"}
        # inprof knows Ruby's timer thread by where it began, and ASan begins every thread itself.
        assert len(waiters) <= 4 + UNDER_ASAN, "the interpreter's own thread"
        missing.difference_update((kind, s.thread_state) for kind in seen for s in seen[kind])
        return not missing

    wait_until(has_seen_all, "a sample of each kind")


@pytest.mark.statistics
def test_shares_and_totals_follow_the_wall_clock(workload):
    def one_round():
        truth, seen, profile = run_waits(workload, 2500)
        life, every = truth.pop("life"), [sample for kind in seen.values() for sample in kind]
        whole, count = seconds_of(every), count_of(every)
        # Time in the queue for a core goes to a later sample, which may be of the next kind. That
        # moves about a quarter of it. The kernel counts enough to matter only on crowded cores.
        within = max(0.02, truth.pop("queued") / life / 2)
        readings = {
            kind: share(seconds_of(seen[kind]) / whole, truth[kind] / life, count, within)
            for kind in truth
        }
        for kind, state in ("compute", "running"), ("sleep", "waiting"):
            part = seconds_of(seen[kind], state) / seconds_of(seen[kind])
            readings[f"{kind}, {state}"] = share(part, 1, count_of(seen[kind]), (-0.3, math.inf))
        threads = profile.stats["wall"] / profile.stats["duration"]
        readings["threads"] = total(threads, 4.5, count, within=(-math.inf, 0))
        return readings | {"all kinds": total(whole, life, count, within=0.04)}

    sample_until_decided(one_round)


@pytest.mark.exact
def test_threads_that_wake_while_they_are_read_give_no_spliced_stack(workload, tmp_path):
    checked = 0

    def has_checked_enough():
        nonlocal checked
        workload("naps", SAMPLES, timeout=120 + SAMPLES / 500)
        seen = {}
        for sample in take_profile(tmp_path).samples():
            if id(sample.stack) not in seen:
                links = [name.split("_")[1:] for name in names(sample) if name.startswith("link_")]
                chain = links[0][0] if links else None
                assert links == [[chain, str(depth)] for depth in range(len(links))]
                seen[id(sample.stack)] = chain, sample.stack
            if chain := seen[id(sample.stack)][0]:
                assert sample.tags == {"chain": chain}
                checked += sample.values["samples"] * (sample.thread_state != "running")
        print(checked)
        return checked > SAMPLES / 20

    wait_until(has_checked_enough, "enough samples of naps")


@pytest.mark.statistics
def test_a_thread_keeps_its_time_over_many_chunks(workload, tmp_path):
    def one_round():
        workload("naps", SAMPLES, timeout=120 + SAMPLES / 500)
        profile = take_profile(tmp_path)
        main = [sample for sample in profile.samples() if sample.thread_id == sample.pid]
        return {"main": total(seconds_of(main), profile.stats["duration"], count_of(main), 0.25)}

    sample_until_decided(one_round)


def check_contention(workload, interpreter, tmp_path, work, seconds, within):
    is_serial = work == "compute" and "free-threading" not in interpreter.description

    def one_round():
        blocked = float(workload("contention", work, seconds).stdout)
        samples = list(take_profile(tmp_path).filter(tags={"work": work}).samples())
        whole, count = seconds_of(samples), count_of(samples)
        lock, waiting = (seconds_of(samples, state) / whole for state in ("lock", "waiting"))
        print(f"blocked {blocked:.3f}, lock {lock:.3f}, waiting {waiting:.3f}")
        readings = {
            "lock, at most": share(lock, 0.75 if is_serial else 0, count, (-math.inf, within)),
            "waiting": share(waiting, 0, count, (-math.inf, within)),
        }
        if is_serial:
            # Three of four are blocked, less the time for which they queue for a core.
            readings["lock, at least"] = share(lock, blocked, count, (-within, math.inf))
        return readings

    sample_until_decided(one_round)


@pytest.mark.exact
@pytest.mark.parametrize(("work", "seconds"), [("compute", 0.3), ("release", 0.15)])
def test_the_lock_is_told_from_other_states(workload, interpreter, tmp_path, work, seconds):
    """Each interpreter shows its lock in its own way. A wrong state is off by over 50 points."""
    check_contention(workload, interpreter, tmp_path, work, seconds, within=0.25)


@pytest.mark.statistics
@pytest.mark.parametrize(("work", "seconds"), [("compute", 1), ("release", 0.5)])
def test_four_threads_wait_for_one_lock(workload, interpreter, tmp_path, work, seconds):
    check_contention(workload, interpreter, tmp_path, work, seconds, within=0.05)


def test_no_sleep_in_c_is_interrupted(workload):
    samples = 0

    def has_sampled_enough():
        nonlocal samples
        ended = workload("short_sleeps", "auto", 2000, 25_000, env={"INPROF_MODE": "wall"})
        result = json.loads(ended.stdout)
        assert result["interrupted"] == 0
        samples += result["samples"]
        return samples > 1000

    wait_until(has_sampled_enough, "1,000 samples")


@pytest.mark.statistics
def test_idle_threads_take_no_room_and_outlive_a_kill(workload, tmp_path):
    def one_round():
        printed = workload("idle", 500, 1.5, "kill", status=-signal.SIGKILL).stdout
        before, after, stats = json.loads(printed)
        kept = take_profile(tmp_path).filter(tags={"role": "idle"}).stats
        assert kept["threads"] == 500
        count, duration = stats["samples"], stats["duration"]
        return {
            "wall": total(stats["wall"] / 501, duration, count, within=0.1),
            "growth": total(after["size"] - before["size"], count / 8, count, (-math.inf, 0)),
            "kept": total(kept["wall"] / 500, duration, count, within=0.35 / duration),
        }

    sample_until_decided(one_round)
