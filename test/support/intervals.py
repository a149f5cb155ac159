"""Judges shares and totals by bounds that follow from the number of samples.

`assert_share` judges samples that are already there. The fewer they are, the less it shows:

    assert_share(seen, expected=0.25, count=effective_count(weights), bias=0.01)

`sample_until_decided` shows that figures are within a tolerance, and takes the samples it needs:

    def one_round():
        truth, seen, weights = ...  # Run the workload, and assert whatever is not statistical.
        count = effective_count(weights)
        return {
            "parsing": share(seen["parse"] / seen.total(), truth["parse"], count, within=0.02),
            "all": total(seen.total(), truth["seconds"], count, within=0.04),
        }

    sample_until_decided(one_round)
"""

import collections
import math
import statistics
from typing import NamedTuple

FALSE_ALARM = 1e-5  # the chance that a true profile fails
MISS = 0.05  # the chance that an error right at the tolerance passes before the last round


def effective_count(weights):
    """The number of equal samples that would tell as much as samples of these weights."""
    weights = list(weights)
    squares = sum(weight * weight for weight in weights)
    return sum(weights) ** 2 / squares if squares else 0


def weights_of(samples, kind="cpu"):
    """The weight in seconds of each sample taken. One row of a profile may stand for several."""
    weights = []
    for sample in samples:
        count = max(sample.values["samples"], 1)
        weights += [sample.values[kind] / 1e9 / count] * count
    return weights


def assert_share(seen, expected, count, bias=0):
    """Fails if luck cannot explain the share seen, given a true one within `bias` of `expected`."""
    assert count > 0, "there are no samples"
    nearest = min(max(seen, expected - bias), expected + bias)
    # Chernoff's bound holds for few samples and for rare events too.
    divergence = sum(
        p * math.log(p / q) if q > 0 else math.inf
        for p, q in ((seen, nearest), (1 - seen, 1 - nearest))
        if p > 0
    )
    assert count * divergence <= math.log(2 / FALSE_ALARM), (
        f"a share of {seen:.4f} in {count:.0f} samples is not {expected:.4f} ± {bias}"
    )


class Reading(NamedTuple):
    """One figure of one round."""

    error: float
    variance: float  # that of the error, if the samples were independent
    low: float  # the least error that is tolerated
    high: float


def _bounds(within):
    return within if isinstance(within, tuple) else (-within, within)


def share(seen, expected, count, within):
    """A fraction of `count` samples. `within` bounds seen - expected: 0.02, or (-0.01, 0.02)."""
    assert count > 0, "there are no samples"
    low, high = _bounds(within)
    noisiest = min(max(0.5, expected + low), expected + high)
    return Reading(seen - expected, noisiest * (1 - noisiest) / count, low, high)


def total(seen, expected, count, within):
    """A sum of `count` samples. `within` bounds seen / expected - 1: 0.04, or (-0.03, math.inf)."""
    assert count > 0, "there are no samples"
    return Reading(seen / expected - 1, 1 / count, *_bounds(within))


def _margins(readings, chance):
    """How far the mean error strays to one side with that chance, by each way there is to tell.

    The count overstates the noise of periodic sampling, and understates that of samples that come
    in bunches. The spread between rounds sees both, but needs a few rounds.
    """
    rounds, z = len(readings), -statistics.NormalDist().inv_cdf(chance)
    by_count = z * math.sqrt(sum(reading.variance for reading in readings)) / rounds
    if rounds < 3:
        return by_count, math.inf
    # Wallace's upper bound on the quantile of Student's t.
    t = math.sqrt((rounds - 1) * math.expm1(z * z / (rounds - 1.5)))
    return by_count, t * statistics.stdev(reading.error for reading in readings) / math.sqrt(rounds)


def sample_until_decided(one_round, max_rounds=40):
    """Calls one_round(), which gives {name: Reading}, until the intervals of the errors decide.

    It passes once each lies inside its tolerance, and fails once one lies outside. Both chances of
    being wrong are spread over the rounds. After the last round the mean errors decide, so
    `max_rounds` must be enough to make their noise a fifth of the room that bias leaves.
    Rounds should be short and of one size. Gives the mean errors.
    """
    history = collections.defaultdict(list)
    for rounds in range(1, max_rounds + 1):
        for name, reading in one_round().items():
            history[name].append(reading)
        assert history, "there is nothing to judge"
        errors, lines, undecided, wrong = {}, [f"after {rounds} rounds:"], [], []
        for name, readings in history.items():
            error = errors[name] = statistics.fmean(reading.error for reading in readings)
            low = statistics.fmean(reading.low for reading in readings)
            high = statistics.fmean(reading.high for reading in readings)
            to_pass = min(_margins(readings, MISS / max_rounds))
            to_fail = max(_margins(readings, FALSE_ALARM / max_rounds / len(history)))
            lines.append(f"{name}: {error:+.4f} ± {to_pass:.4f}, to be in [{low:g}, {high:g}]")
            if not low + to_pass <= error <= high - to_pass:
                undecided.append(name)
            slack = to_fail if rounds < max_rounds else 0
            if not low - slack <= error <= high + slack:
                wrong.append(name)
        figures = "\n  ".join(lines)
        assert not wrong, f"{wrong} out of tolerance {figures}"
        if not undecided:
            break
    print(figures)
    return errors
