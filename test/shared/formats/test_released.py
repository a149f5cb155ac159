"""Every release reads what earlier ones wrote. The files in released/ are never made again."""

import collections
import json
import tarfile
from pathlib import Path

import pytest

import inprof
from applicable import python_alone

pytestmark = [pytest.mark.once, python_alone]


def unpack(name, directory):
    """Puts the archive's files into the directory, each under its own folder."""
    with tarfile.open(Path(__file__).with_name("released") / f"{name}.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (directory / member.name).parent.mkdir(exist_ok=True)
            (directory / member.name).write_bytes(archive.extractfile(member).read())


def test_version_1_with_the_live_file_of_a_killed_process(tmp_path):
    unpack("version-1", tmp_path)
    profile, cpu = inprof.load(tmp_path / "v1"), collections.Counter()
    for sample in profile.samples():
        cpu[sample.pid, *sorted(sample.tags.values()), sample.stack[1].name] += sample.values["cpu"]
    assert profile.stats["samples"] == 368
    assert cpu == {
        (9835, "/cart", "shop", "__main__.work"): 299_113_000,
        (9854, "/pay", "Inprof.tag"): 67_592_000,
    }
    assert "Cart#total" in {frame.name for sample in profile.samples() for frame in sample.stack}


@pytest.mark.parametrize("name", ["wall", "alloc", "native.inprof", "import.inprof"])
def test_version_1_in_every_other_mode(tmp_path, name):
    """expected.json is what the release that wrote them read from them."""
    unpack("version-1-modes", tmp_path)
    sums = collections.Counter()
    for sample in inprof.load(tmp_path / name).samples():
        for kind, value in sample.values.items():
            sums[json.dumps([kind, sample.tags, sample.thread_state, sample.stack])] += value
    expected = collections.Counter()
    for key, value in json.loads((tmp_path / "expected.json").read_text())[name].items():
        # That release showed importlib's frozen modules under two names.
        expected[key.replace('["_frozen_importlib', '["importlib._bootstrap')] += value
    assert dict(sums) == dict(expected)


def test_several_modes_with_a_live_file_of_version_2(tmp_path):
    """The program made five bytearrays of 4 MB. Only its live file has the last two."""
    unpack("version-2", tmp_path)
    sums = collections.defaultdict(collections.Counter)
    for sample in inprof.load(tmp_path / "version-2").filter(tags={"route": "/cart"}).samples():
        sums[sample.stack[-1].name] += collections.Counter(sample.values)
    assert sums["__main__.reserve"]["alloc_objects"] == 5
    assert sums["__main__.reserve"]["alloc_space"] == 5 * 4_000_001
    assert sums["__main__.query"] == {"samples": 13, "wall": 26_288_000}
    assert sums["__main__.burn"] == {
        "samples": 20,
        "cpu": 39_680_000,
        "wall": 139_334_000,
        "allocation_samples": 42,
        "alloc_objects": 21_325,
        "alloc_space": 11_098_546,
    }
