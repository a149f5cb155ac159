"""`go tool pprof` reads what inprof writes, and finds the same figures."""

import re
import shutil
import subprocess
from collections import Counter

import pytest

import inprof

pytestmark = [pytest.mark.once, pytest.mark.skipif(not shutil.which("go"), reason="needs Go")]

METHOD = {"python": "__main__.Cart.total", "ruby": "Shop::Cart#total"}
TOP_LEVEL = {"python": "__main__.<module>", "ruby": "<main>"}


@pytest.fixture
def samples(workload, tmp_path):
    workload("routes", "out.inprof")
    profile = inprof.load(tmp_path / "out.inprof")
    profile.save(tmp_path / "out.pb.gz")
    return list(profile.samples())


@pytest.fixture
def pprof(tmp_path):
    def run(*flags):
        command = ["go", "tool", "pprof", "-unit=ns", *flags, tmp_path / "out.pb.gz"]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        assert result.stderr == ""
        return result.stdout

    return run


def cpu(samples):
    return sum(sample.values["cpu"] for sample in samples)


def test_raw(samples, pprof, interpreter):
    raw = pprof("-raw")
    assert "samples/count cpu/nanoseconds" in raw
    rows = re.findall(r"^ +(\d+) +(\d+): ", raw, re.MULTILINE)
    assert sum(int(count) for count, _ in rows) == sum(s.values["samples"] for s in samples)
    assert sum(int(time) for _, time in rows) == cpu(samples)
    frame = next(f for s in samples for f in s.stack if f.name == METHOD[interpreter.language])
    assert f"{frame.name} {frame.file}:{frame.line}" in raw


@pytest.mark.parametrize("route", [None, "/cart"])
def test_top(samples, pprof, interpreter, route):
    top = pprof("-top", "-nodefraction=0", *([f"-tagfocus=route={route}"] if route else []))
    shown = re.findall(r"% +(\d+)ns +[\d.]+% +(.+)", top)
    expected = Counter()
    for sample in samples:
        if route in (None, sample.tags.get("route")):
            expected.update({frame.name: sample.values["cpu"] for frame in sample.stack})
    assert {name: int(time) for time, name in shown} == expected
    assert TOP_LEVEL[interpreter.language] in expected


def test_tags(samples, pprof):
    tags = pprof("-tags")
    keys = set(re.findall(r"(\w+): Total", tags))
    assert keys == {"pid", "thread_id", "thread_name", "region", "route"}
    shown = {value: float(time) for time, value in re.findall(r"([\d.]+)ns \(.*\): (.+)", tags)}
    for value in "/cart", "/search", "eu":
        assert shown[value] == cpu(s for s in samples if value in s.tags.values())
    assert shown["searcher"] == cpu(s for s in samples if s.thread_name == "searcher")
