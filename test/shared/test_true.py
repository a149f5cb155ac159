"""Times agree with the kernel's clocks."""

import collections
import json
import os
import tempfile

import pytest

import inprof


def measure(workload, *arguments):
    """Gives the workload's own figures, the samples' weights by kind of work, and the stats."""
    with tempfile.TemporaryDirectory() as output:  # one that a user without privilege can reach
        os.chmod(output, 0o777)
        ended = workload("known_shares", *arguments, env={"INPROF_OUTPUT": output}, timeout=300)
        result = json.loads(ended.stdout)
        truth, profile = result["truth"], inprof.load(output)
    seen, weights = collections.Counter(), collections.defaultdict(list)
    for sample in profile.samples():
        names = {frame.name.replace("#", ".").rpartition(".")[2] for frame in sample.stack}
        for name in names & truth.keys():
            seen[name] += sample.values["cpu"] / 1e9
            count = sample.values["samples"]
            weights[name] += [sample.values["cpu"] / 1e9 / count] * count if count else []

    stats, total_truth = profile.stats, sum(truth.values())
    errors = {k: 100 * (seen[k] / seen.total() - truth[k] / total_truth) for k in truth}
    totals = seen.total() / total_truth, (stats["cpu"] + stats["overhead"]) / result["process"]
    print({k: round(v, 2) for k, v in errors.items()}, totals, stats["rate"], stats["lost"])
    assert max(map(abs, errors.values())) < 2, errors
    assert totals == pytest.approx((1, 1), abs=0.04)
    return result, weights, stats


@pytest.mark.exact
def test_shares_and_rate_under_perf_without_privilege(workload):
    result, weights, stats = measure(workload, 1000, 3)
    if stats["timer"] != "perf":
        pytest.skip("this machine forbids perf events")
    for kind in result["truth"].keys() & {"interpreted", "with_lock", "without_lock"}:
        # Handing over the interpreter's lock is kernel time, where samples come by the tick.
        seconds = result["truth"][kind]
        in_user_code = sum(weight <= 0.001 for weight in weights[kind])
        user_rate = in_user_code / (seconds - result["in_kernel"][kind])
        whole_rate = len(weights[kind]) / seconds
        print(kind, user_rate, whole_rate)
        assert user_rate >= 950
        assert whole_rate <= 1050


def test_times_stay_true_where_perf_is_forbidden(workload, interpreter):
    forbidden = ["perf_event_open", "process_vm_readv"]
    # Python's has threads much shorter than a tick, which get too few samples on crowded cores.
    # That takes up over half of the tolerance, and leaves little for noise.
    seconds = 32 if interpreter.language == "python" else 4
    result, weights, stats = measure(workload, 1000, seconds, *forbidden)
    assert (stats["timer"], stats["requested_rate"]) == ("thread", 1000)
    count = sum(map(len, weights.values()))
    assert stats["rate"] == pytest.approx(count / sum(result["truth"].values()), rel=0.05)
