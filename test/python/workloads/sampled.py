"""Work that is certain to be sampled."""

import time

import inprof


def burn_until_sampled(samples=3):
    """On a busy machine, a timer that follows the kernel's tick may miss any fixed span of work."""
    wanted = inprof.stats()["samples"] + samples
    deadline = time.monotonic() + 10
    while inprof.stats()["samples"] < wanted:
        assert time.monotonic() < deadline, "no samples are being taken"
        for _ in range(20000):
            pass
