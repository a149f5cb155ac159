"""Measures wall mode on idle threads, alloc mode beside an empty hook, and standing by.

    modes.py [RUBY]

With the command of a Ruby that has inprof, it measures that.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import heading, row

HERE = Path(__file__).parent.resolve()
LANGUAGE, SUFFIX = ("ruby", ".rb") if sys.argv[1:] else ("python", ".py")
INTERPRETER = Path(sys.argv[1]).absolute() if sys.argv[1:] else sys.executable
IDLE = HERE.parent / "test" / LANGUAGE / "workloads/accounting/idle"
SECONDS = 3


def output_of(program: Path, *arguments: object) -> str:
    command = [INTERPRETER, program.with_suffix(SUFFIX), *map(str, arguments)]
    with tempfile.TemporaryDirectory() as directory:
        return subprocess.check_output(command, cwd=directory, text=True)


def idle(*how: str) -> dict[str, float]:
    before, after, stats = json.loads(output_of(IDLE, 1000, SECONDS, *how))
    return {
        "cpu": 100 * (after["cpu"] - before["cpu"]) / SECONDS,
        "memory": after["memory"] / 2**20,
        "size": (after["size"] - before["size"]) / SECONDS,
        "rate": stats["rate"],
    }


def main() -> None:
    heading("", "inprof", "floor", "result", "target")
    runs = [(idle(), idle("off")) for _ in range(3)]
    for key, what, unit, target in [
        ("cpu", "1,000 idle threads at 100 Hz: share of a core", "%", "15%"),
        ("memory", "memory", "MiB", "+32 MiB"),
        ("size", "growth of the recording", "bytes/s", ""),
        ("rate", "rate achieved", "Hz", "100 Hz"),
    ]:
        row(what, [(ours[key], floor[key]) for ours, floor in runs], unit, target, is_ratio=False)

    with tempfile.TemporaryDirectory() as directory:
        library = Path(directory, "libhooks.so")
        build = ["cc", "-O2", "-shared", "-fPIC", "-o", library, HERE / "empty_hooks.c"]
        subprocess.run(build, check=True)
        ways = "off", "on", library, "standby"
        times = [[float(output_of(HERE / "allocating", way)) for way in ways] for _ in range(21)]
    rows = ("alloc mode", "1.1x"), ("an empty hook", ""), ("standing by", "1x")
    for index, (what, target) in enumerate(rows, start=1):
        row(f"{what}, beside no profiler", [(run[index], run[0]) for run in times], "s", target)
    standing = [(idle("standby"), floor) for _, floor in runs]
    for key, unit in ("cpu", "%"), ("memory", "MiB"):
        pairs = [(ours[key], floor[key]) for ours, floor in standing]
        row(f"standing by, with 1,000 idle threads: {key}", pairs, unit, "", is_ratio=False)


if __name__ == "__main__":
    main()
