"""soak.py MILLIONS PYTHON RUBY: takes that many samples in all, and fails on any harm.

Each language takes half, in one process for each driver. The timers give at most 10,000 samples a
second, so most come from faster drivers, which reach the same handler or the same walker.
"""

import concurrent.futures
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TEST = Path(__file__).resolve().parents[1]
MOST_GROWTH = 4 << 20
RING_OF_COPIES = 16 << 20  # which is touched as far as the worst backlog of native frames so far
MOST_RINGS = 16  # two threads run at once, and an ended one keeps its ring until it is drained
FEWEST = 12_000  # samples
SLOWEST_RATE = 500  # samples a second, below which a process is taken to hang

FAST = {"timer": "thread", "max_depth": "65535"}  # for large rings
# Each has its percentage of the samples, and its options.
DRIVERS = {
    "timer": (2, {"rate": "10000"}),
    "wall": (0.5, {"rate": "10000", "mode": "wall"}),
    "native": (0.5, {"rate": "5000", "native": "true"}),
    "storm": (12, FAST),
    "step": (25, FAST),
    "alloc": (60, {"mode": "alloc", "alloc_interval": "2", "max_depth": "65535"}),
}


def holdings(smaps):
    """The bytes allocated outside the rings of stack copies, and the number of those rings."""
    allocated = rings = 0
    fields = r"^Size: +(\d+).*?^Anonymous: +(\d+).*?^VmFlags:([^\n]*)"
    for size, anonymous, flags in re.findall(fields, smaps, re.DOTALL | re.MULTILINE):
        # Of the private mappings, ours alone are not copied by a fork. Neighbours are joined.
        count = (int(size) << 10) // RING_OF_COPIES if " dc" in flags and " sh" not in flags else 0
        rings += count
        allocated += 0 if count else int(anonymous) << 10
    return allocated, rings


def soak(command, driver, samples, helpers):
    """Gives the samples taken, and whether all was well."""
    with tempfile.TemporaryDirectory() as output:
        options = {"output": output, "max_size": "8MiB", **DRIVERS[driver][1]}
        env = {f"INPROF_{name.upper()}": value for name, value in options.items()}
        way = "storm" if driver == "step" and platform.machine() != "x86_64" else driver
        began = time.monotonic()
        ended = subprocess.run(
            [*command, way, str(samples)],
            env=os.environ
            | env
            | {"HELPERS": helpers, "PYTHONPATH": str(TEST / "python/workloads")},
            capture_output=True,
            text=True,
            timeout=60 + samples / SLOWEST_RATE,
        )
    name = f"{Path(command[-1]).suffix[1:]} | {driver}"
    if ended.returncode or ended.stderr:
        print(
            f"| {name} | FAILED with status {ended.returncode}\n{ended.stderr[:3000]}", flush=True
        )
        return 0, False
    result = json.loads(ended.stdout)
    lost = {cause: n for cause, n in result["stats"]["lost"].items() if n and cause != "max_size"}
    (early, _), (late, rings) = holdings(result["early"]), holdings(result["late"])
    growth = late - early
    is_well = growth < MOST_GROWTH and rings <= MOST_RINGS and not result["stats"]["error"]
    print(
        f"| {name} | {result['samples']:,} | {lost or 'none'} | {growth / 2**20:+.2f} MiB "
        f"| {rings} | {time.monotonic() - began:.0f} s |{'' if is_well else ' FAILED'}",
        flush=True,
    )
    return result["samples"], is_well


def main(millions, python, ruby):
    commands = (
        [python, TEST / "python/workloads/harmlessness/soak.py"],
        [ruby, TEST / "ruby/workloads/harmlessness/soak.rb"],
    )
    print("| language | driver | samples | lost | growth | rings of copies | time |")
    print("| --- " * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch, concurrent.futures.ThreadPoolExecutor(2) as pool:
        helpers = f"{scratch}/libhelpers.so"
        flags = "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-pthread"
        subprocess.run(["cc", *flags, "-o", helpers, *TEST.glob("support/native/*.c")], check=True)
        runs = [
            pool.submit(
                soak, command, driver, max(FEWEST, round(float(millions) * 5000 * share)), helpers
            )
            for driver, (share, _) in DRIVERS.items()
            for command in commands
        ]
        counts, verdicts = zip(*(run.result() for run in runs), strict=True)
    print(f"{sum(counts):,} samples\n{sum(verdicts)} passed, {len(runs) - sum(verdicts)} failed")
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
