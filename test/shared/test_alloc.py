"""Sampled allocations add up to the true ones."""

import collections
import json
import re

import pytest

import inprof


@pytest.mark.exact
def test_each_site_has_its_true_count(workload, tmp_path):
    truth = json.loads(workload("allocations").stdout)
    profile, seen = inprof.load(tmp_path / "profiles"), collections.defaultdict(collections.Counter)
    for sample in profile.samples():
        for frame in sample.stack:
            if (site := re.split("[.#]", frame.name)[-1]) in truth["objects"]:
                assert sample.tags == {"phase": "large" if site == "large" else "small"}
                seen[site].update(sample.values)
    counts = {site: values["alloc_objects"] for site, values in seen.items()}
    print({site: round(counts[site] / true, 4) for site, true in truth["objects"].items()})
    # A sample that finds its ring full, on a busy machine, keeps its amounts but has no site.
    kept = profile.stats["samples"] / (profile.stats["samples"] + profile.stats["lost"]["ring"])
    assert kept > 0.99
    assert counts == pytest.approx(truth["objects"], rel=0.05)
    if "large" in truth:
        assert seen["large"]["alloc_space"] == pytest.approx(truth["large"], rel=0.02)
    else:
        assert set(seen["many"]) == {"samples", "alloc_objects"}
    assert (profile.stats["mode"], profile.stats["timer"]) == ("alloc", "none")


@pytest.mark.exact
def test_a_ractor_does_not_crash(interpreter, launch):
    if interpreter.language != "ruby":
        pytest.skip("it is about Ruby")
    program = """
        Inprof.start(mode: :alloc)
        ractor = Ractor.new { Array.new(5000) { Object.new }.size }
        puts ractor.respond_to?(:value) ? ractor.value : ractor.take, Inprof.stop.stats[:error]
    """
    size, error = launch([*interpreter.command, "-rinprof", "-e", program]).stdout.splitlines()
    assert size == "5000"
    assert ("Ractor" in error) == interpreter.description.startswith(("ruby 3.1.", "ruby 3.2."))
