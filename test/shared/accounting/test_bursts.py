"""Short requests get their true shares beside busy processes, under the tick as under perf."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

from intervals import sample_until_decided, share

pytestmark = [pytest.mark.statistics, pytest.mark.release]

SECONDS = 12


@contextlib.contextmanager
def on_one_core_beside(neighbours):
    """Whatever starts meanwhile shares one core with that many busy processes."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**6))"
    busy = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(neighbours)]
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
        for process in busy:
            process.kill()
            process.wait()


def check_shares(workload, style, timer, neighbours):
    def one_round():
        result = json.loads(workload("bursts", style, SECONDS, env={"INPROF_TIMER": timer}).stdout)
        truth, count = result["truth"], result["stats"]["samples"]
        seen = {kind: result["seen"].get(kind, 0) for kind in truth}
        return {
            kind: share(
                seen[kind] / sum(seen.values()), truth[kind] / sum(truth.values()), count, 0.02
            )
            for kind in truth
        }

    with on_one_core_beside(neighbours):
        sample_until_decided(one_round, max_rounds=12)


@pytest.mark.parametrize("style", ["loop", "threads", "tasks"])
def test_routes_beside_a_busy_process_under_the_tick(workload, style):
    check_shares(workload, style, "thread", neighbours=1)


def test_functions_on_a_core_of_their_own_under_the_tick(workload):
    check_shares(workload, "functions", "thread", neighbours=0)
