"""Work that tells what a profile must show of it, however the kernel's ticks fall."""

import time

from sampled import burn_until_sampled

import inprof


def count_tagged(samples, **tags):
    """Works until that many samples are taken. Gives the least and the most that have the tags."""
    began, before = time.thread_time(), inprof.stats()["samples"]
    with inprof.tag(**tags):
        first = inprof.stats()["samples"]
        burn_until_sampled(samples)
        least = inprof.stats()["samples"] - first
    most = inprof.stats()["samples"] - before
    return {"least": least, "most": most, "cpu": time.thread_time() - began}


def settle():
    """Works until the figures show more time, and so owe this thread nothing but the lag.

    Gives the time shown, and the most by which the sample that showed it lies back.
    """
    looked = time.monotonic()
    wanted = inprof.stats()["cpu"] + 0.0009
    while True:
        for _ in range(20000):
            pass
        now, shown = time.monotonic(), inprof.stats()["cpu"]
        if shown >= wanted:
            return shown, time.monotonic() - looked
        looked = now


def measure(work):
    """Gives the time shown and the time spent, from sample to sample. No other thread may work."""
    (first, first_lag), began = settle(), time.thread_time()
    work()
    last, lag = settle()
    return {"shown": last - first, "spent": time.thread_time() - began, "lag": first_lag + lag}
