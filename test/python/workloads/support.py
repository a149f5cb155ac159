"""What the programs under test share."""

import contextlib
import ctypes
import os
import time

helpers = ctypes.CDLL(os.environ["HELPERS"])


def burn(seconds):
    """Run interpreted code until this thread has taken that much more CPU time."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def burn_until_sampled(samples=3):
    """On a busy machine, a timer that follows the kernel's tick may miss any fixed span of work."""
    import inprof  # Some workloads must not have it loaded.

    wanted, deadline = inprof.stats()["samples"] + samples, time.monotonic() + 60
    while inprof.stats()["samples"] < wanted:
        assert time.monotonic() < deadline, "no samples are being taken"
        for _ in range(20_000):
            pass


# For a storm or for stepping: large rings, and hardly a sample but those that they force.
FORCED = {"timer": "thread", "rate": 1, "max_depth": 65535}


@contextlib.contextmanager
def storm(nanoseconds=20_000):
    """Samples this thread after each pause of at most that length."""
    helpers.begin_storm(nanoseconds)
    try:
        yield
    finally:
        helpers.end_storm()
