"""Measures wake-ups and memory, and how the cost of a sample grows with threads and stacks."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import inprof
from measuring import HERE, RATE, build_instruments, cells, heading, load_instruments, row
from python import pause

HOUR = 3600 * 100  # samples, at the default rate


def busy(rate: int, threads: int, stacks: int, *seconds: float) -> list[dict[str, float]]:
    command = [sys.executable, HERE / "busy.py", *map(str, [rate, threads, stacks, *seconds])]
    environment = os.environ | {"LD_PRELOAD": str(build_instruments())}
    return list(map(json.loads, subprocess.check_output(command, env=environment).splitlines()))


def wake_ups() -> None:
    def switches() -> int:
        statuses = (path.read_text() for path in Path("/proc/self/task").glob("*/status"))
        return sum(int(text.split("\nvoluntary_ctxt_switches:")[1].split()[0]) for text in statuses)

    with inprof.run():
        time.sleep(1)
        before = switches()
        time.sleep(5)
        ours = switches() - before - 1  # the sleep itself is one
    cells("wake-ups of an idle process", "", "", f"{ours / 5:.1f} a second", "2")


def memory(rate: int) -> None:
    def kibibytes(threads: int) -> tuple[float, float]:
        seconds = threads * (1.5 if rate == 100 else 0.6)  # enough for each to go round a ring
        return busy(rate, threads, 10, seconds)[0]["memory"], busy(0, threads, 10, 1)[0]["memory"]

    (few, few_plain), (many, many_plain) = kibibytes(10), kibibytes(20)
    sizes = f"{few / 1024:.1f} MiB", f"{few_plain / 1024:.1f} MiB"
    added = f"{(few - few_plain) / 1024:+.1f} MiB"
    cells(f"memory, with ten busy threads at {rate:,} Hz", *sizes, added, "4.6 MiB")
    each = (many - many_plain - few + few_plain) / 10
    cells("for each further thread", "", "", f"{each:+.0f} KiB", "64 KiB")


def growth() -> None:
    first, last = busy(10_000, 2, 100, 4, 1.05 * HOUR / 10_000)
    sizes = (f"{each['memory'] / 1024:.1f} MiB" for each in (last, first))
    what = f"memory after {last['samples'] - first['samples']:,} more samples"
    cells(what, *sizes, f"{(last['memory'] - first['memory']) / 1024:+.2f} MiB", "level")


def scaling() -> None:
    instruments = load_instruments()
    signal = statistics.median(pause(instruments, 1)[1] for _ in range(3))

    def microseconds(threads: int, stacks: int) -> float:
        before, after = busy(RATE, threads, stacks, 3, 2)
        spent, samples = (after[key] - before[key] for key in ("cost", "samples"))
        return signal + spent / samples * 1e6

    rounds = [[microseconds(*size) for size in ((2, 30), (20, 30), (2, 300))] for _ in range(3)]
    for index, what in (1, "20 threads, beside 2"), (2, "300 stacks, beside 30"):
        pairs = [(each[index], each[0]) for each in rounds]
        row(f"the whole cost of a sample with {what}", pairs, "µs", "1.2x")


def main() -> None:
    heading("", "inprof", "beside", "result", "target")
    wake_ups()
    memory(100)
    memory(RATE)
    growth()
    scaling()


if __name__ == "__main__":
    main()
