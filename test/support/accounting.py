"""Holds samples against what a workload counted and measured."""

import intervals


def check_count(samples, *works):
    """None is missing, and none is there twice."""
    count = sum(sample.values["samples"] for sample in samples)
    least, most = (sum(work[bound] for work in works) for bound in ("least", "most"))
    assert 0 < least <= count <= most, f"{count} samples, not from {least} to {most}"


def check_span(span):
    """For what a workload's `measure` gave."""
    assert abs(span["shown"] - span["spent"]) <= 0.15 * span["spent"] + span["lag"]


def total_of(samples, works, within):
    weights = intervals.weights_of(samples)
    spent = sum(work["cpu"] for work in works)
    return intervals.total(sum(weights), spent, intervals.effective_count(weights), within)
