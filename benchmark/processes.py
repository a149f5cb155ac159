"""Measures what inprof adds to a fork and to a program's start, beside no profiler.

    processes.py [RUBY]

With the command of a Ruby that has inprof, it measures that.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import heading, row

HERE = Path(__file__).parent


def probe(what: str, mode: str) -> list[float]:
    command = [*sys.argv[1:], str(HERE / "probe.rb")] if sys.argv[1:] else None
    with tempfile.TemporaryDirectory() as directory:
        printed = subprocess.check_output(
            [*(command or [sys.executable, str(HERE / "probe.py")]), what, mode],
            env=os.environ | {"INPROF_OUTPUT": directory},
        )
    return [float(word) for word in printed.split()]


def main() -> None:
    heading("", "inprof", "floor", "result", "target")
    forks = [(probe("fork", "on"), probe("fork", "off")) for _ in range(11)]
    for index, (what, target) in enumerate(
        [
            ("fork, until it returns in the parent", "+1 ms"),
            ("fork, until the child runs its own code", "+1 ms"),
            ("fork, until a child that exits at once is reaped", ""),
        ]
    ):
        pairs = [(ours[index], floor[index]) for ours, floor in forks]
        row(what, pairs, "ms", target, is_ratio=False)
    starts = [(probe("start", "on")[0], probe("start", "off")[0]) for _ in range(21)]
    row("loading inprof and starting it", starts, "ms", "+10 ms", is_ratio=False)


if __name__ == "__main__":
    main()
