"""Work that is certain to be sampled."""

import time

import inprof


def burn_until_sampled(samples=3):
    """On a busy machine, a timer that follows the kernel's tick may miss any fixed span of work."""
    wanted = inprof.stats()["samples"] + samples
    deadline = time.monotonic() + 60
    while inprof.stats()["samples"] < wanted:
        assert time.monotonic() < deadline, "no samples are being taken"
        for _ in range(20000):
            pass


def burn_until_seen(is_wanted):
    """For when other threads work too, since the count above is of the whole process."""
    deadline = time.monotonic() + 60
    burn_until_sampled()
    while not any(map(is_wanted, inprof.snapshot().samples())):
        assert time.monotonic() < deadline, "no such sample is being taken"
        burn_until_sampled()
