"""What every route and task runs. They differ in cost, and in one thin frame that marks them."""

import os
import sys
import time


def burn(seconds):
    """Gives the CPU time that it really took.

    It seldom reads the clock: that is a system call, where samples are as coarse as the tick.
    """
    start = time.thread_time()
    for _ in range(int(seconds * LOOPS_PER_SECOND)):
        pass
    return time.thread_time() - start


LOOPS_PER_SECOND = 50_000_000  # A guess, to measure by.
LOOPS_PER_SECOND *= 0.002 / min(burn(0.002) for _ in range(10))


def heavy():
    return burn(0.015)


def medium():
    return burn(0.0075)


def light():
    return burn(0.0025)


MARKS = {"heavy": heavy, "medium": medium, "light": light}


def half(name):
    """Does half of a request's work, and gives a line that accounts for it."""
    if gevent := sys.modules.get("gevent"):  # Threads take turns unasked.
        gevent.sleep(0.001)
    return f"{name} {os.getpid()} {MARKS[name]()}\n"
