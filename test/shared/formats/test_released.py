"""Every release reads what earlier ones wrote. The files in released/ are never made again."""

import collections
import json
import tarfile
from pathlib import Path

import pytest

import inprof
from applicable import python_alone

pytestmark = [pytest.mark.once, python_alone]


def test_version_1_with_the_live_file_of_a_killed_process(tmp_path):
    with tarfile.open(Path(__file__).with_name("released") / "version-1.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    profile, cpu = inprof.load(tmp_path), collections.Counter()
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
    with tarfile.open(Path(__file__).with_name("released") / "version-1-modes.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / member.name).parent.mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    sums = collections.Counter()
    for sample in inprof.load(tmp_path / name).samples():
        for kind, value in sample.values.items():
            sums[json.dumps([kind, sample.tags, sample.thread_state, sample.stack])] += value
    expected = collections.Counter()
    for key, value in json.loads((tmp_path / "expected.json").read_text())[name].items():
        # That release showed importlib's frozen modules under two names.
        expected[key.replace('["_frozen_importlib', '["importlib._bootstrap')] += value
    assert dict(sums) == dict(expected)
