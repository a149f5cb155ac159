"""Sampled allocations add up to the true ones."""

import collections
import json
import re
import shutil

import pytest

import inprof
from applicable import ruby_alone
from intervals import sample_until_decided, total


@pytest.mark.exact
def test_each_site_has_its_true_count(workload, tmp_path):
    """No timer is used, so a busy machine makes no difference."""

    def one_round():
        truth = json.loads(workload("allocations").stdout)
        profile = inprof.load(tmp_path / "profiles")
        shutil.rmtree(tmp_path / "profiles")
        sites, seen = {}, collections.defaultdict(collections.Counter)
        for sample in profile.samples():
            if id(sample.stack) not in sites:
                names = {re.split("[.#]", frame.name)[-1] for frame in sample.stack}
                sites[id(sample.stack)] = names & truth["objects"].keys(), sample.stack
            for site in sites[id(sample.stack)][0]:
                assert sample.tags == {"phase": "large" if site == "large" else "small"}
                seen[site].update(sample.values)
        assert profile.stats["lost"]["ring"] == 0
        if "large" in truth:  # Every large block is sampled.
            assert seen["large"]["alloc_space"] == pytest.approx(truth["large"], rel=0.02)
        else:
            assert set(seen["many"]) == {"samples", "alloc_objects"}
        assert (profile.stats["mode"], profile.stats["timer"]) == ("alloc", "none")
        return {
            site: total(seen[site]["alloc_objects"], true, seen[site]["samples"], within=0.05)
            for site, true in truth["objects"].items()
        }

    sample_until_decided(one_round, max_rounds=4)


@pytest.mark.exact
@ruby_alone
def test_a_ractor_does_not_crash(interpreter, launch):
    program = """
        Inprof.start(mode: :alloc)
        ractor = Ractor.new { Array.new(5000) { Object.new }.size }
        puts ractor.respond_to?(:value) ? ractor.value : ractor.take, Inprof.stop.stats[:error]
    """
    size, error = launch([*interpreter.command, "-rinprof", "-e", program]).stdout.splitlines()
    assert size == "5000"
    assert ("Ractor" in error) == interpreter.description.startswith(("ruby 3.1.", "ruby 3.2."))
