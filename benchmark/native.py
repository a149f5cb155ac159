"""Measures what native frames cost: the pause, the drain thread, Numba's kernels, and py-spy's."""

import ctypes
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import inprof
from measuring import RATE, at_depth, heading, load_instruments, row

KERNELS = """
import numba, numpy as np

@numba.njit
def square(x):
    return x * x

@numba.njit
def helpers(values):
    total = 0.0
    for value in values:
        total += square(value) + square(value + 1)
    return total

@numba.njit
def slices(values):
    total = 0.0
    for i in range(len(values) - 8):
        total += values[i : i + 8].sum()
    return total
"""

# It prints the time that two threads take to sort.
SORTER = """
import sys, threading, time, numpy as np
values = np.random.default_rng(1).random(200_000)
def sort():
    for _ in range(1000): np.sort(values)
threads = [threading.Thread(target=sort) for _ in range(2)]
start = time.perf_counter()
for thread in threads: thread.start()
for thread in threads: thread.join()
print("seconds", time.perf_counter() - start)
"""


def through_c(depth: int, leaf: Callable[[], float]) -> float:
    """Call `leaf` from under that many frames, each of which C has called."""
    return sum(map(through_c, [depth - 1], [leaf])) if depth else leaf()


def pause(gaps: ctypes.CDLL, descend: Callable[..., float]) -> tuple[float, float]:
    def spin() -> float:
        return descend(60, lambda: gaps.median_gap(200)) / 1000

    with inprof.run(rate=RATE, native=True), inprof.tag(route="/cart", tenant="large"):
        ours = spin()
    gaps.start_empty_handler(RATE)
    floor = spin()
    gaps.stop_handler()
    return ours, floor


def drain(gaps: ctypes.CDLL) -> None:
    threads = [
        threading.Thread(target=through_c, args=(60, lambda: gaps.median_gap(5000)))
        for _ in range(2)
    ]
    with inprof.run(rate=RATE, native=True) as profile:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    stats = profile.stats
    cut = sum(any(f.name.startswith("(unknown") for f in s.stack) for s in profile.samples())
    lost = (sum(stats["lost"].values()) + cut) / stats["samples"]
    each = stats["overhead"] / stats["samples"] * 1e6
    what = "two busy threads, 60 calls deep through C"
    print(f"| {what} | {each:.0f} µs a sample | | {lost:.2%} lost or cut | 1% |")


def kernels() -> None:
    import numpy as np

    def compiled() -> dict[str, Callable[[object], float]]:
        scope: dict[str, Callable[[object], float]] = {"__name__": "kernels"}
        exec(compile(KERNELS, "kernels.py", "exec"), scope)
        scope["helpers"](values), scope["slices"](values)
        return scope

    def milliseconds(kernel: Callable[[object], float]) -> float:
        start = time.perf_counter()
        for _ in range(20):
            kernel(values)
        return (time.perf_counter() - start) * 1000

    def sampled(kernel: Callable[[object], float]) -> float:
        with inprof.run(rate=RATE, native=True):
            return milliseconds(kernel)

    values = np.random.default_rng(1).random(2_000_000)
    plain = compiled()
    with inprof.run(native=True):
        lined = compiled()
    for name, what in ("helpers", "calls small helpers"), ("slices", "takes slices"):
        pairs = [(sampled(lined[name]), milliseconds(plain[name])) for _ in range(7)]
        row(f"a kernel that {what}", pairs, "ms", "1.3x")


def beside_py_spy(directory: str) -> None:
    def seconds(*prefix: str | Path) -> float:
        command = [*prefix, sys.executable, "-c", SORTER]
        printed = subprocess.run(command, capture_output=True, text=True, cwd=directory).stdout
        return float(printed.partition("seconds ")[2].split()[0])

    programs = Path(sys.executable).parent
    for name, prefix in [
        ("inprof run --native", [programs / "inprof", "run", "--native", "-o", "out.inprof", "-r"]),
        ("py-spy --native", [programs / "py-spy", "record", "--native", "-o", "out.svg", "-r"]),
    ]:
        pairs = [(seconds(*prefix, str(RATE), "--"), seconds()) for _ in range(3)]
        row(f"two threads that sort, under {name}", pairs, "s", "")


def main() -> None:
    heading("", "sampled", "floor", "result", "target")
    with tempfile.TemporaryDirectory() as directory:
        gaps = load_instruments()
        row("pause, 60 frames deep", [pause(gaps, at_depth) for _ in range(9)], "µs", "2x")
        row("the same, each called by C", [pause(gaps, through_c) for _ in range(9)], "µs", "2x")
        drain(gaps)
        kernels()
        beside_py_spy(directory)


if __name__ == "__main__":
    main()
