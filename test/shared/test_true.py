"""Times agree with the kernel's clocks."""

import collections
import json
import math
import os
import tempfile

import pytest

import inprof
from intervals import effective_count, sample_until_decided, share, total, weights_of

pytestmark = pytest.mark.statistics


def measure(workload, *arguments, **env):
    """Gives the readings of one round, the workload's own figures, weights by kind, and stats."""
    with tempfile.TemporaryDirectory() as output:  # one that a user without privilege can reach
        os.chmod(output, 0o777)
        ended = workload("known_shares", *arguments, env={"INPROF_OUTPUT": output, **env})
        result = json.loads(ended.stdout)
        truth, profile = result["truth"], inprof.load(output)
    weights = collections.defaultdict(list)
    for sample in profile.samples():
        names = {frame.name.replace("#", ".").rpartition(".")[2] for frame in sample.stack}
        for name in names & truth.keys():
            weights[name] += weights_of([sample])

    every = [weight for kind in weights.values() for weight in kind]
    seen, true, count, stats = (
        sum(every),
        sum(truth.values()),
        effective_count(every),
        profile.stats,
    )
    readings = {
        kind: share(sum(weights[kind]) / seen, truth[kind] / true, count, within=0.02)
        for kind in truth
    }
    readings["all kinds"] = total(seen, true, count, within=0.04)
    readings["process"] = total(stats["cpu"] + stats["overhead"], result["process"], count, 0.04)
    return readings, result, weights, stats


def test_shares_and_rate_under_perf_without_privilege(workload):
    def one_round():
        readings, result, weights, stats = measure(workload, 1000, 0.75)
        if stats["timer"] != "perf":
            pytest.skip("this machine forbids perf events")
        for kind in result["truth"].keys() & {"interpreted", "with_lock", "without_lock"}:
            # Handing over the interpreter's lock is kernel time, where samples come by the tick.
            seconds, count = result["truth"][kind], len(weights[kind])
            in_user_code = sum(weight <= 0.001 for weight in weights[kind])
            user_rate = in_user_code / (seconds - result["in_kernel"][kind])
            readings[f"{kind}, user rate"] = total(user_rate, 1000, count, (-0.05, math.inf))
            readings[f"{kind}, rate"] = total(count / seconds, 1000, count, (-math.inf, 0.05))
        return readings

    sample_until_decided(one_round)


# On crowded cores, threads much shorter than a tick get too few samples. That takes up over half of
# the tolerance, so it takes minutes to decide. test_simulated_timers.c weighs them exactly.
@pytest.mark.parametrize(
    ("seconds", "short_threads"), [(0.75, "0"), pytest.param(4, "1", marks=pytest.mark.release)]
)
def test_times_stay_true_where_perf_is_forbidden(workload, seconds, short_threads):
    def one_round():
        arguments = 1000, seconds, "perf_event_open", "process_vm_readv"
        readings, result, weights, stats = measure(
            workload, *arguments, SHORT_THREADS=short_threads
        )
        assert (stats["timer"], stats["requested_rate"]) == ("thread", 1000)
        count = sum(map(len, weights.values()))
        rate = count / sum(result["truth"].values())
        return readings | {"stated rate": total(stats["rate"], rate, count, within=0.05)}

    sample_until_decided(one_round)
