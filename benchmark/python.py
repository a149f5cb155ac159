"""Measures the pause for a sample, and `tag`, each beside its floor."""

import contextvars
import ctypes
import os
import platform
import sys
import time
from collections.abc import Callable

import inprof
from measuring import RATE, at_depth, heading, load_instruments, row


def pause(instruments: ctypes.CDLL, depth: int) -> tuple[float, float]:
    def leaf() -> float:
        # Names are copied at first sight, and the rate backs off until that has been paid for.
        instruments.median_gap(300)
        return float(instruments.median_gap(100))

    def spin() -> float:
        return at_depth(depth, leaf) / 1000

    with inprof.run(rate=RATE), inprof.tag(route="/cart", tenant="large"):
        ours = spin()
    if not instruments.start_empty_handler(RATE):
        sys.exit("cannot arm the empty handler")
    floor = spin()
    instruments.stop_handler()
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


def main() -> None:
    print(f"Python {platform.python_version()}{sys.abiflags}, {os.cpu_count()} cores\n")
    heading("", "inprof", "floor", "result", "target")
    instruments = load_instruments()
    for depth, target in (60, "1.2x"), (500, "2x"):
        pauses = [pause(instruments, depth) for _ in range(21)]
        row(f"pause at depth {depth}, beside an empty handler", pauses, "µs", target)
    with inprof.run():
        costs = [tag_cost() for _ in range(31)]
    row("`with tag(...)`, beside `ContextVar` set and reset", costs, "ns", "2.5x")


if __name__ == "__main__":
    main()
