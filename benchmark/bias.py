"""Measures how far the shares of short requests are off, beside busy processes on one core.

    bias.py [SECONDS [RUBY]]

Each row takes five runs of SECONDS, at the default rate. With the command of a Ruby that has
inprof, it measures that. The timer `thread` is the default where perf is forbidden.
"""

import itertools
import json
import math
import os
import statistics
import subprocess
import sys
from typing import Any

from measuring import HERE, cells, heading

KINDS = {"short": "0.5 ms", "medium": "1 ms", "long": "3 ms"}
RUNS = 5
STUDENT = 2.78  # This makes an interval of 95% for five runs.


def run(style: str, timer: str, neighbours: int) -> Any:
    seconds, *ruby = sys.argv[1:] or ["10"]
    language, suffix = ("ruby", "rb") if ruby else ("python", "py")
    workload = HERE.parent / "test" / language / "workloads/accounting" / f"bursts.{suffix}"
    spin = ["timeout", seconds, "sh", "-c", "while :; do :; done"]
    busy = [subprocess.Popen(spin) for _ in range(neighbours)]
    printed = subprocess.check_output(
        [*(ruby or [sys.executable]), str(workload), style, seconds],
        env=os.environ | {"INPROF_TIMER": timer},
    )
    for process in busy:
        process.wait()
    return json.loads(printed)


def bias(results: list[Any], kind: str) -> str:
    errors = [
        100 * result["seen"].get(kind, 0) / sum(result["seen"].get(each, 0) for each in KINDS)
        - 100 * result["truth"][kind] / sum(result["truth"].values())
        for result in results
    ]
    margin = STUDENT * statistics.stdev(errors) / math.sqrt(RUNS)
    return f"{statistics.fmean(errors):+.1f} ± {margin:.1f}"


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("The target is a bias of at most 2 points.\n")
    heading("points off", "timer", "busy processes", *KINDS.values(), "no stack", "total")
    styles = "loop", "ids", "threads", "tasks", "functions"
    for style, timer, neighbours in itertools.product(styles, ("thread", "perf"), (0, 1, 3)):
        results = [run(style, timer, neighbours) for _ in range(RUNS)]
        cpu = sum(result["stats"]["cpu"] for result in results)
        true = sum(result["process"] - result["stats"]["overhead"] for result in results)
        unseen = sum(result["unseen"] for result in results)
        biases = (bias(results, kind) for kind in KINDS)
        cells(style, timer, str(neighbours), *biases, f"{unseen / cpu:.1%}", f"{cpu / true:.3f}")


if __name__ == "__main__":
    main()
