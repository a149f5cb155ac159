"""Measures inprof beside its floor, and prints the table of docs/performance.md.

Each figure is the median of pairs that are run one after the other, with the quartiles after it.
"""

import contextvars
import ctypes
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import inprof

HERE = Path(__file__).parent
CORE = HERE.parent / "ext" / "core"
RATE = 1000


def build_gaps(directory: str) -> ctypes.CDLL:
    library = Path(directory, "libgaps.so")
    sources = [HERE / "gaps.c", *CORE.glob("os/**/*.c"), *CORE.glob("base/*.c")]
    flags = [*(CORE / "cflags").read_text().split(), f"-I{CORE}", f"-I{HERE.parent}/include"]
    subprocess.run(["cc", "-O2", "-shared", *flags, "-o", library, *sources], check=True)
    return ctypes.CDLL(str(library))


def at_depth(depth: int, leaf: Callable[[], float]) -> float:
    """Call `leaf` from under that many frames, each of a different function."""
    source = "".join(f"def f{i}(): return f{i + 1}()\n" for i in range(depth))
    scope = {"__name__": "deep", f"f{depth}": leaf}
    exec(source, scope)
    return float(eval("f0()", scope))


def pause(gaps: ctypes.CDLL) -> tuple[float, float]:
    def spin() -> float:
        return at_depth(60, lambda: gaps.median_gap(200)) / 1000

    with inprof.run(rate=RATE), inprof.tag(route="/cart", tenant="large"):
        ours = spin()
    if not gaps.start_empty_handler(RATE):
        sys.exit("cannot arm the empty handler")
    floor = spin()
    gaps.stop_empty_handler()
    return ours, floor


def tag_cost() -> tuple[float, float]:
    variable: contextvars.ContextVar[str] = contextvars.ContextVar("route")
    tag, turns = inprof.tag, range(100_000)

    def with_tag() -> None:
        for _ in turns:
            with tag(route="/cart"):
                pass

    def with_variable() -> None:
        for _ in turns:
            variable.reset(variable.set("/cart"))

    def bare_loop() -> None:
        for _ in turns:
            pass

    def nanoseconds(loop: Callable[[], None]) -> float:
        start = time.thread_time_ns()
        contextvars.Context().run(loop)
        return (time.thread_time_ns() - start) / len(turns)

    bare = nanoseconds(bare_loop)
    return nanoseconds(with_tag) - bare, nanoseconds(with_variable) - bare


def memory() -> tuple[float, float]:
    def mebibytes(*arguments: str) -> float:
        command = [sys.executable, str(HERE / "ten_threads.py"), *arguments]
        return int(subprocess.check_output(command)) / 1024

    return mebibytes(str(RATE)), mebibytes()


def row(
    what: str, pairs: list[tuple[float, float]], unit: str, target: str, *, is_ratio: bool = True
) -> None:
    ours, floor = (statistics.median(side) for side in zip(*pairs, strict=True))
    low, middle, high = statistics.quantiles(a / b if is_ratio else a - b for a, b in pairs)
    result = f"{middle:.2f}x" if is_ratio else f"+{middle:.2f} {unit}"
    cells = what, f"{ours:.4g} {unit}", f"{floor:.4g} {unit}", f"{result} ({low:.2f} to {high:.2f})"
    print("|", " | ".join([*cells, target]), "|", flush=True)


def main() -> None:
    print(f"Python {platform.python_version()}{sys.abiflags}, {os.cpu_count()} cores\n")
    print("| | inprof | floor | result | target |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as directory:
        gaps = build_gaps(directory)
    pauses = [pause(gaps) for _ in range(21)]
    row("pause for one sample, beside an empty handler", pauses, "µs", "1.3x")
    with inprof.run():
        costs = [tag_cost() for _ in range(31)]
    row("`with tag(...)`, beside `ContextVar` set and reset", costs, "ns", "3x")
    sizes = [memory() for _ in range(3)]
    row("peak memory, beside no profiler", sizes, "MiB", "+8 MiB", is_ratio=False)


if __name__ == "__main__":
    main()
