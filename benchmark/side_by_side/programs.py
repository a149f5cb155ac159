"""What inprof adds to the bare signal on real programs: its handler, its thread and its files.

These are read from clocks inside one run, since they are far smaller than the noise between two.
"""

import os
from pathlib import Path
from typing import NamedTuple

import inprof
from measuring import cells, heading

from .subjects import CORES, ENVIRONMENT, Job, host
from .tools import PROGRAMS, TOOLS, Tool

SECONDS = 2


class Usage(NamedTuple):
    work: float
    handler: float
    drain: float
    samples: int
    size: int


def work_on(job: Job) -> Usage:
    def recorded() -> tuple[int, int]:
        path = job.directory / "recording"
        size = sum(file.stat().st_size for file in path.glob("*.inprof"))
        return len(list(inprof.load(path).samples())), size

    def drain_cpu() -> float:
        others = (t for t in Path(f"/proc/{job.pid}/task").iterdir() if int(t.name) != job.pid)
        return sum(int((task / "schedstat").read_text().split()[0]) for task in others) / 1e9

    (samples, size), drain = recorded(), drain_cpu()
    work = handler = 0.0
    while work < SECONDS:
        turn = job.turn()
        work, handler = work + turn.cpu, handler + turn.handler
    drain = drain_cpu() - drain
    samples_now, size_now = recorded()
    return Usage(work, handler, drain, samples_now - samples, size_now - size)


def steady(tool: Tool, program: str, rate: int) -> Usage:
    with (
        host(tool, program, LD_PRELOAD=ENVIRONMENT["INSTRUMENTS"]) as parent,
        Job(tool, rate, parent) as job,
    ):
        work_on(job)
        usage = work_on(job)
        job.finish()
        return usage


def main() -> None:
    os.sched_setaffinity(0, CORES[1:])
    heading("", "share of the CPU at 100 Hz", "handler at 1,000 Hz", "drain thread", "recording")
    for tool in (tool for tool in TOOLS if tool.inside == "inprof"):
        for program in PROGRAMS[tool.language]:
            slow, fast = steady(tool, program, 100), steady(tool, program, 1000)
            cells(
                f"{tool.language.title()}: {program}",
                f"{(slow.handler + slow.drain) / slow.work:.2%}",
                f"{fast.handler / fast.samples * 1e6:.1f} µs",
                f"{fast.drain / fast.samples * 1e6:.1f} µs",
                f"{fast.size / fast.samples:.1f} bytes",
            )
    cells("target", "0.2%", "", "3 µs", "16 bytes")


if __name__ == "__main__":
    main()
