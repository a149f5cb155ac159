"""Measures a slice, a period and an exit beside a long recording, and beside a short one.

The long recording is made up, and is a child's of the process that is measured.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inprof
from measuring import heading, row
from merge import INPROF, block, call_graph, measure

CORE_HOURS, RATE, CHUNK_SECONDS = 50, 100, 600
ID = "00000000000000aa"


def write_past(directory: Path, hours: float, parent: str) -> None:
    """Write so many core-hours of samples that end a minute ago."""
    triples, leaves = call_graph()
    start = int(time.time() - 60 - hours * 3600) * 1_000_000
    period = 1_000_000 // RATE
    samples = [
        n for i in range(CHUNK_SECONDS * RATE) for n in (period, 1, leaves[i % 99], 0, period)
    ]
    process = {"id": ID, "parent_id": parent, "start": start, "mode": "cpu", "rate": RATE}
    tables = {
        "functions": [[f"app.f{i}", "/app.py", 1] for i in range(max(triples[1::3]))],
        "stacks": triples,
        "threads": [[1, 1, "MainThread"]],
    }
    with open(directory / f"1-{ID}.0.inprof", "wb") as file:
        for second in range(0, int(hours * 3600), CHUNK_SECONDS):
            samples[0] = begin = start + second * 1_000_000
            file.write(block({"process": process, "time": begin, **tables}))
            file.write(block({"time": begin + CHUNK_SECONDS * 1_000_000, "samples": samples}))
        os.fsync(file.fileno())  # as hours-old samples would be


def be_measured(hours: float) -> None:
    inprof.start()
    (segment,) = Path(os.environ["TMPDIR"]).glob("inprof-*/*.inprof")
    write_past(segment.parent, hours, segment.name.split("-")[1][:16])
    start = time.perf_counter()
    with inprof.run():
        pass
    slice_time = time.perf_counter() - start
    print(json.dumps([slice_time, time.monotonic()]))


def figures(hours: float) -> list[float]:
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, __file__, str(hours)]
        environment = os.environ | {"TMPDIR": directory}
        with subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            assert process.stdout
            slice_time, exit_start = json.loads(process.stdout.read())
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        exit_time = time.monotonic() - exit_start
        (output,) = Path(directory).glob("*.inprof")
        since = f"--since={int(hours * 3600) - CHUNK_SECONDS}s"
        period_time, _ = measure(INPROF, "report", since, str(output))
        return [1000 * slice_time, 1000 * exit_time, peak, 1000 * period_time]


def main() -> None:
    pairs = [(figures(CORE_HOURS), figures(0.5)) for _ in range(5)]
    heading("", f"after {CORE_HOURS} core-hours", "after half of one", "result", "target")
    for index, (what, unit, target) in enumerate(
        [
            ("an empty `run` block", "ms", "1x"),
            ("exit, with the default output", "ms", "1 s"),
            ("peak memory", "MiB", "1x"),
            ("`report --since`, of the last ten minutes", "ms", "1x"),
        ]
    ):
        row(what, [(long[index], short[index]) for long, short in pairs], unit, target)


if __name__ == "__main__":
    if sys.argv[1:]:
        be_measured(float(sys.argv[1]))
    else:
        main()
