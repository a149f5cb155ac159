"""Drives the apps of python/, and judges their profiles against the accounts that they give."""

import sys
from pathlib import Path

import pytest
from support import RATE, check_tags, check_workers, load

import inprof

BIN = Path(sys.executable).parent
ENV = {"PYTHONPATH": Path(__file__).parent / "python", "INPROF_RATE": RATE}
NAMES = ("heavy", "medium", "light")
ROUNDS = 24  # of one request for each name, which takes 20 ms and so 100 samples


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


def marks_for(pattern="/{}/<int:id>"):
    return {f"work.{name}": pattern.format(name) for name in NAMES}


def parse(accounts, pattern="/{}/<int:id>"):
    lines = map(str.split, accounts.splitlines())
    return [(pattern.format(name), int(pid), float(seconds)) for name, pid, seconds in lines]


def check(output, accounts, pattern="/{}/<int:id>", key="route"):
    """Gives the samples of the work."""
    marks, everything = marks_for(pattern), list(inprof.load(output).samples())
    samples = check_tags(everything, marks, key)
    check_workers(samples, parse(accounts, pattern))
    if key == "route":
        assert {sample.tags.get("method") for sample in samples} == {"GET"}
    for sample in everything:
        if any(frame.name.endswith("_app.view") for frame in sample.stack):
            assert sample.tags.get(key) in marks.values()
    return samples
