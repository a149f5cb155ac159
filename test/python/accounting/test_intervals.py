"""The judge of shares and totals passes true figures and fails wrong ones."""

import math
import random

import pytest

from intervals import FALSE_ALARM, assert_share, effective_count, sample_until_decided, share, total

pytestmark = pytest.mark.once


def passes(check, *arguments, **options):
    try:
        check(*arguments, **options)
    except AssertionError:
        return False
    return True


def test_heavy_samples_lower_the_effective_count():
    assert effective_count([3] * 10) == 10
    assert effective_count([1] * 100 + [100]) == pytest.approx(3.96, abs=0.01)
    assert effective_count([]) == 0


@pytest.mark.parametrize("true", [0, 0.002, 0.25, 0.5, 1])
@pytest.mark.parametrize("count", [10, 500])
def test_a_true_share_fails_no_more_often_than_promised(true, count):
    chance = sum(
        math.comb(count, hits) * true**hits * (1 - true) ** (count - hits)
        for hits in range(count + 1)
        if not passes(assert_share, hits / count, true, count)
    )
    assert chance <= FALSE_ALARM


def test_a_wrong_share_fails_unless_bias_allows_it():
    assert not passes(assert_share, 0.28, 0.25, 10_000)
    assert not passes(assert_share, 0.22, 0.25, 10_000)
    assert passes(assert_share, 0.28, 0.25, 10_000, bias=0.02)
    assert not passes(assert_share, 0.25, 0.25, 0)


def trials(bias, noise, count):
    """Gives the verdict and the number of rounds of each of 20 tests of a share of 0.3."""
    pick, rounds = random.Random(1), []

    def one_round():
        rounds[-1] += 1
        return {"work": share(pick.gauss(0.3 + bias, noise), 0.3, count, within=0.02)}

    verdicts = []
    for _ in range(20):
        rounds.append(0)
        verdicts.append(passes(sample_until_decided, one_round))
    return verdicts, rounds


@pytest.mark.parametrize(
    ("bias", "noise", "count", "verdict", "most_rounds"),
    [
        pytest.param(0.005, 0.0145, 1000, True, 30, id="independent"),
        pytest.param(0.005, 0.001, 100, True, 4, id="periodic"),
        pytest.param(0, 0.02, 100_000, True, 40, id="bunched"),
        pytest.param(0.03, 0.0145, 1000, False, 40, id="too high"),
        pytest.param(-0.2, 0.0145, 1000, False, 12, id="far too low"),
    ],
)
def test_sampling_goes_on_until_it_decides(bias, noise, count, verdict, most_rounds):
    verdicts, rounds = trials(bias, noise, count)
    assert set(verdicts) == {verdict}
    assert max(rounds) <= most_rounds


@pytest.mark.parametrize(("seen", "verdict"), [(96, False), (98, True), (103, True), (105, False)])
def test_every_figure_must_be_within_its_own_bounds(seen, verdict):
    figures = {"true": total(1, 1, 10**6, 0.04), "other": total(seen, 100, 100, (-0.03, 0.04))}
    assert passes(sample_until_decided, lambda: figures) == verdict
