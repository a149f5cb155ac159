"""What `go tool pprof` makes of a profile in wall or alloc mode."""

import json
import re
import subprocess

from mode_profiles import alloc, wall

import inprof


def pprof(profile, directory, *flags):
    profile.save(directory / "x.pb.gz")
    command = ["go", "tool", "pprof", *flags, "x.pb.gz"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout


def test_wall_time(tmp_path):
    profile = wall(tmp_path)
    raw = pprof(profile, tmp_path, "-raw")
    assert "PeriodType: wall nanoseconds\nPeriod: 10000000\n" in raw
    assert "samples/count cpu/nanoseconds wall/nanoseconds[dflt] await/nanoseconds" in raw
    top = pprof(profile, tmp_path, "-top", "-tagfocus=thread_state=lock")
    assert re.search(r"accounting for 2s, 13.33% of 15s total", top)
    assert "Type: await" in pprof(profile.filter(type="await"), tmp_path, "-top")


def test_what_pprof_rewrites_reads_back_the_same(tmp_path):
    profile = wall(tmp_path)
    pprof(profile, tmp_path, "-proto", "-output=again.pb.gz")
    ours, again = (
        json.loads(each.report("thread_state", json=True))
        for each in (profile, inprof.load(tmp_path / "again.pb.gz"))
    )
    assert again["groups"] == ours["groups"]
    assert again["await"] == ours["await"]


def test_allocations(tmp_path):
    raw = pprof(alloc(tmp_path), tmp_path, "-raw")
    assert "PeriodType: alloc_space bytes" in raw
    assert "samples/count alloc_objects/count alloc_space/bytes[dflt]" in raw
    assert re.search(r"^ +4 +4000 +2097152: ", raw, re.MULTILINE)
