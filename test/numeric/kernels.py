"""A kernel whose lines cost 1:3:6, on two threads, and a parallel one.

Usage: kernels.py WHEN SAMPLES. WHEN is when sampling starts: first, imported, compiled or never.
"""

import sys
import threading

import inprof


def start(moment):
    if sys.argv[1] == moment:
        inprof.start("profiles/", rate=4000, native=True)


start("first")
import numba  # noqa: E402

start("imported")


# fmt: off
# A sample lands after a slow instruction, so the time of the last division may go to the caller.
@numba.njit
def step(x):
    for _ in range(10): x = (x * 0.999 + 1.0) / 1.001  # helper  # noqa: E701
    return x


@numba.njit(nogil=True)
def kernel(turns):
    x = 0.0
    for _ in range(turns):
        for _ in range(1000): x = step(x)  # ten  # noqa: E701
        for _ in range(3000): x = step(x)  # thirty  # noqa: E701
        for _ in range(6000): x = step(x)  # sixty  # noqa: E701
    return x


@numba.njit(parallel=True)
def spread(turns):
    total = 0.0
    for i in numba.prange(turns):
        x = float(i)
        for _ in range(10_000): x = step(x)  # parallel  # noqa: E701
        total += x
    return total
# fmt: on


kernel(1), spread(1)
start("compiled")


def work():
    while True:
        with inprof.tag(part="kernel"):
            kernel(200)
        if inprof.stats()["samples"] >= wanted:
            break


wanted = inprof.stats()["samples"] + int(sys.argv[2])
other = threading.Thread(target=work)
other.start()
work()
other.join()
spread(400)
