"""Measures `inprof report` on many processes' recordings, beside `go tool pprof` on the same data.

The recordings are made up: each process draws its samples from the same few thousand stacks and
eight routes, the common ones far more often. pprof's files hold only the sums of those.
"""

import os
import random
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import msgpack

from measuring import row

INPROF = str(Path(sys.executable).with_name("inprof"))
PROCESSES, STACKS, FUNCTIONS, ROUTES = 64, 5000, 2000, 8
START = 1_700_000_000_000_000
BLOCK_SAMPLES = 250  # as a process at 1,000 Hz writes them


def block(body: dict[str, object]) -> bytes:
    packed = msgpack.packb(body)
    head = struct.pack(">BBIBI", 1, 0xCE, len(packed), 0xCE, zlib.crc32(packed))
    return b"\x95\xa6inprof" + head + packed


def call_graph() -> tuple[list[int], list[int]]:
    """Give the flat triples of a tree of stacks, 20 to 40 deep, and its leaves."""
    pick, triples, leaves = random.Random(1), [], []
    path: list[int] = []
    for _ in range(STACKS):
        depth = pick.randrange(20, 41)
        del path[max(0, min(len(path), depth) - pick.randrange(1, 9)) :]
        while len(path) < depth:
            triples += path[-1] if path else 0, pick.randrange(FUNCTIONS) + 1, pick.randrange(1, 40)
            path.append(len(triples) // 3)
        leaves.append(path[-1])
    return triples, leaves


def write_process(directory: Path, pid: int, samples: int) -> None:
    pick, (triples, leaves) = random.Random(pid), call_graph()
    process = {"id": f"{pid:016x}", "pid": pid, "start": START, "mode": "cpu", "rate": 1000}
    opening = {
        "process": process,
        "time": START,
        "functions": [[f"app.m{i % 97}.f{i}", f"/app/m{i % 97}.py", 1] for i in range(FUNCTIONS)],
        "stacks": triples,
        "tags": [{"route": f"/route/{i}"} for i in range(ROUTES)],
        "threads": [[1, pid, "MainThread"]],
    }
    drawn = pick.choices(leaves, [1 / (rank + 1) for rank in range(STACKS)], k=samples)
    with open(directory / f"{pid}.inprof", "wb") as file:
        file.write(block(opening))
        for at in range(0, samples, BLOCK_SAMPLES):
            stacks = drawn[at : at + BLOCK_SAMPLES]
            flat = [n for stack in stacks for n in (1000, 1, stack, stack % ROUTES + 1, 1000)]
            flat[0] += START * (at == 0)
            file.write(block({"time": START + (at + len(stacks)) * 1000, "samples": flat}))


def write_all(directory: Path, samples: int) -> list[str]:
    directory.mkdir()
    pids = range(1, PROCESSES + 1)
    with ProcessPoolExecutor() as pool:
        for done in [pool.submit(write_process, directory, p, samples // PROCESSES) for p in pids]:
            done.result()
    return sorted(map(str, directory.iterdir()))


def measure(*command: str) -> tuple[float, float]:
    """Give its seconds, and its peak memory in MiB."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        timed = ["time", "--format=%M", f"--output={peak.name}", *command]
        subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start, int(peak.read()) / 1024


def compare(what: str, ours: list[str], other: list[str], targets: tuple[str, str]) -> None:
    pairs = [(measure(*ours), measure(*other)) for _ in range(5)]
    for index, (figure, unit) in enumerate([("time", "s"), ("memory", "MiB")]):
        row(f"{what}: {figure}", [(a[index], b[index]) for a, b in pairs], unit, targets[index])


def main() -> None:
    pprof = subprocess.check_output(["go", "tool", "-n", "pprof"], text=True).strip()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        large, small = write_all(Path("large"), 10_000_000), write_all(Path("small"), 1_000_000)
        exports = [f"{index}.pb.gz" for index in range(PROCESSES)]
        for recording, export in zip(large, exports, strict=True):
            subprocess.run([INPROF, "export", recording, "-o", export], check=True)
        report = [INPROF, "report"]
        print("| | inprof | beside | result | target |\n| --- | --- | --- | --- | --- |")
        compare("beside pprof -top", report + large, [pprof, "-top", *exports], ("1x", "1x"))
        by_route = [*report, "--by=route", *large]
        compare("--by, beside pprof -tags", by_route, [pprof, "-tags", *exports], ("1x", "1x"))
        compare("the pprof files themselves", report + exports, [pprof, "-top", *exports], ("", ""))
        compare("beside a tenth of the samples", report + large, report + small, ("12x", ""))


if __name__ == "__main__":
    main()
