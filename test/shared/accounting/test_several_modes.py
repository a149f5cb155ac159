"""Time and allocations share one recording, and each is as it would be alone."""

import collections
import re
import shutil

import pytest

import inprof
from intervals import sample_until_decided, total

pytestmark = pytest.mark.once

SITES = {"parse", "render", "query"}


def by_site(profile):
    sums = collections.defaultdict(collections.Counter)
    for sample in profile.filter(tags={"route": "/cart"}).samples():
        for site in SITES & {re.split("[.#]", frame.name)[-1] for frame in sample.stack}:
            sums[site].update(sample.values)
    return sums


def test_time_and_allocations_are_as_in_each_mode_alone(workload, tmp_path):
    readings = {}

    def serve(*modes):
        """Judges the time of the waits by the program's clock, and gives each site's amounts."""
        waited = sum(map(float, workload("shop", *modes).stdout.split()))
        profile = inprof.load(tmp_path / "profiles")
        shutil.rmtree(tmp_path / "profiles")
        stats, sites = profile.stats, by_site(profile)
        assert (stats["mode"], stats["processes"]) == (",".join(modes), 2)
        if "wall" in modes:
            assert profile.report(json=True).count('"type": "wall"') == 1
            # Thousands of allocations are sampled, and none of them counts towards the rate.
            assert stats["rate"] < 2 * stats["requested_rate"]
            seen = sites["query"]
            readings[stats["mode"]] = total(seen["wall"] / 1e9, waited, seen["samples"], 0.25)
        return sites

    def one_round():
        serve("wall")
        alone, both = serve("alloc"), serve("wall", "alloc")
        for site in "parse", "render":
            readings[site] = total(
                both[site]["alloc_objects"],
                alone[site]["alloc_objects"],
                alone[site]["samples"] / 2,
                within=0.15,
            )
        return readings

    sample_until_decided(one_round, max_rounds=6)


def test_the_modes_pass_through_exec(interpreter, launch, tmp_path):
    command = [*interpreter.command, "-e" if interpreter.language == "ruby" else "-c", "[[]] * 9"]
    run = ["inprof", "run", "--mode", "alloc, wall", "--alloc-interval", "1", "-o", "out.inprof"]
    launch([*run, "--", "sh", "-c", '"$@"', "sh", *command])
    profile = inprof.load(tmp_path / "out.inprof")
    assert profile.stats["mode"] == "wall,alloc"
    assert profile.filter(type="alloc_objects").stats["samples"] > 0


@pytest.mark.parametrize("modes", [[], ["wall", "heap"], ["wall", ""]])
def test_a_bad_list_is_refused(workload, modes):
    errors = workload("shop", *modes, status=1).stderr
    assert f"several of those between commas, or all, not '{','.join(modes)}'" in errors
