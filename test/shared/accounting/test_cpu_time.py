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

# Of each kind of work in a round. Any less, and what is missed at the ends would show as bias.
SECONDS = {"python": 0.75, "ruby": 0.5}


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


def test_shares_and_rate_under_perf_without_privilege(workload, interpreter):
    def one_round():
        readings, result, weights, stats = measure(workload, 1000, SECONDS[interpreter.language])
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


def check_tick_timer(workload, seconds, max_rounds, **env):
    def one_round():
        forbidden = "perf_event_open", "process_vm_readv"
        readings, result, weights, stats = measure(workload, 1000, seconds, *forbidden, **env)
        assert (stats["timer"], stats["requested_rate"]) == ("thread", 1000)
        count = sum(map(len, weights.values()))
        rate = count / sum(result["truth"].values())
        return readings | {"stated rate": total(stats["rate"], rate, count, within=0.05)}

    sample_until_decided(one_round, max_rounds)


def test_times_stay_true_where_perf_is_forbidden(workload, interpreter):
    check_tick_timer(workload, SECONDS[interpreter.language], max_rounds=40, SHORT_THREADS="0")


@pytest.mark.release
def test_times_stay_true_by_the_tick_over_the_whole_workload(workload):
    """Python's has threads much shorter than a tick, which get too few samples on crowded cores.

    That takes up over half of the tolerance, so it is slow to decide.
    """
    check_tick_timer(workload, 4, max_rounds=16)
