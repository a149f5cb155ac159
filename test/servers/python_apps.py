"""Drives the apps of python/, and judges their profiles against the accounts that they give."""

import collections
import sys
from pathlib import Path

import pytest
from support import check_routes, load

import inprof

BIN = Path(sys.executable).parent
ENV = {"PYTHONPATH": Path(__file__).parent / "python", "INPROF_RATE": 1000}
NAMES = ("heavy", "medium", "light")
ROUNDS = 42  # of one request for each name, which takes 30 to 60 ms


def cases(combinations, covering):
    """Parameters of which only those in `covering` run by default."""
    combinations = list(combinations)
    assert set(covering) <= set(combinations)
    return [
        pytest.param(*case, marks=() if case in covering else pytest.mark.release)
        for case in combinations
    ]


def send(server, rounds=ROUNDS):
    """Gives the accounts of the requests, of which none may fail."""
    paths = [f"/{name}/{number}" for name in NAMES for number in range(rounds)]
    result = load(server.port, paths)
    assert not result.failures, result.failures
    return "".join(body for _, body in result.bodies)


def check(output, accounts, pattern="/{}/<int:id>", key="route"):
    """Gives the samples of the work."""
    truth, pids = collections.Counter(), set()
    for name, pid, seconds in map(str.split, accounts.splitlines()):
        truth[pattern.format(name)] += float(seconds)
        pids.add(int(pid))
    marks = {f"work.{name}": pattern.format(name) for name in NAMES}
    profile = inprof.load(output)
    samples = check_routes(profile, marks, truth, key)
    assert {sample.pid for sample in samples} == pids
    if key == "route":
        assert {sample.tags.get("method") for sample in samples} == {"GET"}
    for sample in profile.samples():
        if any(frame.name.endswith("_app.view") for frame in sample.stack):
            assert sample.tags.get(key) in truth
    return samples
