"""Small bodies, which LLVM inlines into the loops that Numba wraps around them."""

import numba
import numpy as np


@numba.njit
def settle(x):
    for _ in range(10_000):
        x = (x * 0.999 + 1.0) / 1.001
    return x


@numba.njit(parallel=True)
def prange(values):
    for i in numba.prange(len(values)):
        values[i] = settle(values[i])  # body


@numba.vectorize(["f8(f8)"])
def eager(x):
    return settle(x)  # body


@numba.vectorize
def lazy(x):
    return settle(x)  # body


@numba.vectorize(["f8(f8)"], target="parallel")
def threaded(x):
    return settle(x)  # body


@numba.guvectorize(["f8, f8[:]"], "()->()")
def general(x, out):
    out[0] = settle(x)  # body


for loop in prange, eager, lazy, threaded, general:
    loop(np.ones(6000))
