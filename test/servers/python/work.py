"""What every route and task runs. They differ in cost, and in one thin frame that marks them."""

import os
import sys
import time
import timeit

import inprof

sampled_pids = set()


def burn_until_sampled_once():
    """A timer that follows the kernel's tick may miss all the work of a short-lived worker.

    It asks only once, since stats() also writes out the samples, which a worker must do unasked.
    """
    if os.getpid() not in sampled_pids:
        sampled_pids.add(os.getpid())
        wanted = inprof.stats()["samples"] + 3
        while inprof.running() and inprof.stats()["samples"] < wanted:
            spin(50_000)


def spin(loops):
    for _ in range(loops):
        pass


def burn(seconds):
    """Gives the CPU time that it really took.

    It seldom reads the clock: that is a system call, where samples are as coarse as the tick.
    """
    start = time.thread_time()
    burn_until_sampled_once()
    spin(int(seconds * LOOPS_PER_SECOND))
    return time.thread_time() - start


LOOPS_PER_SECOND = 100_000 / min(
    timeit.repeat(lambda: spin(100_000), timer=time.thread_time, repeat=10, number=1)
)


def heavy():
    return burn(0.006)


def medium():
    return burn(0.003)


def light():
    return burn(0.001)


MARKS = {"heavy": heavy, "medium": medium, "light": light}


def half(name):
    """Does half of a request's work, and gives a line that accounts for it."""
    if gevent := sys.modules.get("gevent"):  # Threads take turns unasked.
        gevent.sleep(0.001)
    return f"{name} {os.getpid()} {MARKS[name]()}\n"
