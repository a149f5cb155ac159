"""`go tool pprof` reads what inprof writes, inprof reads what Go writes, and they agree."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import inprof
from applicable import python_alone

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
    def run(*flags, file="out.pb.gz"):
        command = ["go", "tool", "pprof", "-unit=ns", *flags, tmp_path / file]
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


@pytest.fixture(scope="module")
def from_go(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    program = Path(__file__).with_name("go") / "profiles.go"
    subprocess.run(["go", "run", program], cwd=directory, check=True, timeout=300)
    return directory


def table_of_pprof(top):
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+)", top, re.MULTILINE)
    return {
        re.sub(r" \((partial-)?inline\)$", "", name): (int(own), int(total))
        for own, total, name in rows
    }


def table_of(profile, kind):
    own, total = Counter(), Counter()
    for sample in profile.samples():
        own[sample.stack[-1].name] += sample.values[kind]
        total.update({frame.name: sample.values[kind] for frame in sample.stack})
    return {name: (own[name], total[name]) for name in total}


@pytest.mark.parametrize("route", [None, "/cart"])
@pytest.mark.parametrize("kind", ["samples", "cpu"])
@python_alone
def test_cpu_profile_of_go(from_go, pprof, kind, route):
    profile = inprof.load(from_go / "cpu.pb.gz")
    flags = ["-top", "-nodefraction=0", f"-sample_index={kind}"]
    if route:
        profile = profile.filter(tags={"route": route})
        flags.append(f"-tagfocus=route={route}")
    expected = table_of_pprof(pprof(*flags, file=from_go / "cpu.pb.gz"))
    assert "main.work" in expected
    assert table_of(profile, kind) == expected

    profile.save(from_go / "again.pb.gz")
    assert table_of_pprof(pprof(*flags, file=from_go / "again.pb.gz")) == expected


@pytest.mark.parametrize("kind", ["alloc_objects", "alloc_space"])
@python_alone
def test_heap_profile_of_go(from_go, pprof, kind):
    with pytest.warns(Warning, match="left out: inuse_objects/count, inuse_space/bytes"):
        profile = inprof.load(from_go / "heap.pb.gz")
    flags = ["-top", "-nodefraction=0", "-unit=B", f"-sample_index={kind}"]
    expected = table_of_pprof(pprof(*flags, file=from_go / "heap.pb.gz"))
    assert "main.work" in expected
    assert table_of(profile, kind) == expected


@python_alone
def test_cpu_and_heap_do_not_merge(from_go):
    with pytest.raises(ValueError, match="measures allocated bytes"):
        inprof.load(from_go / "cpu.pb.gz", from_go / "heap.pb.gz")
