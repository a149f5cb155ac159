"""Compiles each of Numba's kinds of function, and prints their results."""

import numba
import numpy as np
from numba.experimental import jitclass


@numba.njit(inline="always")
def half(x):
    return x / 2


@numba.njit
def windows(values):
    total = 0.0
    for i in range(len(values) - 4):
        total += half(values[i : i + 4].sum())
    return total


@numba.njit
def counted(limit):
    for i in range(limit):
        yield (lambda x: x + limit)(i)


@numba.njit
def guarded(n):
    try:
        return guarded(n - 1) + 1 // n if n >= 0 else 0
    except Exception:
        return 7


@numba.jit(forceobj=True)
def with_objects(n):
    total = len(repr(object))
    for i in range(n):
        total += i
    return total


@numba.vectorize(["f8(f8)"])
def doubled(x):
    return 2 * x


@numba.guvectorize(["f8[:], f8[:]"], "(n)->()")
def last(row, out):
    out[0] = row[-1]


@numba.vectorize(["f8(f8)"], forceobj=True)
def digits(x):
    return len(repr(x))


@numba.njit(parallel=True)
def squares(values):
    total = 0.0
    for i in numba.prange(len(values)):
        total += doubled(values[i]) ** 2
    return total


@jitclass([("size", numba.int64)])
class Box:
    def __init__(self, size):
        self.size = size


values = np.arange(9.0)
results = [windows(values), list(counted(3)), guarded(2), with_objects(4), doubled(values)[2]]
print("Results:", *results, Box(3).size, last(values), digits(values)[2], squares(values))
