"""Compares inprof with every peer. Usage: peers.py [WORD...], for the rows that have those words.

A profiled process and an unprofiled twin take short turns on one core, so both meet the same noise.
The profiler's own threads and processes have the other core. Those that sample from outside need
the permission to ptrace.
"""

import os
import signal
import statistics
import subprocess
import sys
from dataclasses import dataclass, field, replace

from measuring import cells, heading, spread

from . import findings
from .subjects import CORES, Job, Server, Subject, Turn, host
from .tools import PROGRAMS, TOOLS, Tool

TURNS = 30


@dataclass
class Contest:
    pairs: list[tuple[Turn, Turn]] = field(default_factory=list)
    helpers: float = 0  # the CPU time of all but the working thread
    mebibytes: float = 0
    stacks: list[findings.Stack] = field(default_factory=list)
    lost: float | None = None


def contest(subject: Subject, twin: Subject, turns: int) -> Contest:
    result = Contest()
    subject.turn(), twin.turn()
    start, in_turns = subject.cpu(), 0.0
    for number in range(turns):
        theirs = twin.turn() if number % 2 else None
        before = subject.cpu()
        ours = subject.turn()
        in_turns += subject.cpu() - before
        result.pairs.append((ours, theirs or twin.turn()))
    # One that samples by the wall clock is not charged for the turns of the twin.
    total = subject.cpu() - start if subject.tool.follows_cpu else in_turns
    result.helpers = total - sum(ours.cpu * ours.requests for ours, _ in result.pairs)
    result.mebibytes = subject.mebibytes() - twin.mebibytes()
    subject.finish()
    share = turns / (turns + 1)  # less the warm-up
    stacks = findings.stacks_at_work(subject.directory, subject.rate)
    if not stacks and subject.tool.inside != "empty":
        raise OSError("it took no samples")
    result.stacks = [stack._replace(samples=stack.samples * share) for stack in stacks]
    result.lost = findings.samples_lost(subject.directory)
    return result


def plain(tool: Tool) -> Tool:
    return replace(tool, inside="none", program=None)


def on_program(tool: Tool, rate: int, program: str, turns: int = TURNS) -> Contest:
    with (
        host(tool, program) as parent,
        Job(plain(tool), rate, parent) as twin,
        Job(tool, rate, parent) as subject,
    ):
        return contest(subject, twin, turns)


def added(contests: list[Contest], measure: str) -> list[float]:
    pairs = (pair for each in contests for pair in each.pairs)
    return [100 * (getattr(ours, measure) / getattr(theirs, measure) - 1) for ours, theirs in pairs]


def total_cpu(contests: list[Contest]) -> str:
    work = sum(theirs.cpu * ours.requests for each in contests for ours, theirs in each.pairs)
    helpers = 100 * sum(each.helpers for each in contests) / work
    return f"{statistics.median(added(contests, 'cpu')) + helpers:+.1f}%"


def samples(stacks: list[findings.Stack]) -> float:
    return sum(stack.samples for stack in stacks)


def cost(tool: Tool, rate: int) -> list[str]:
    contests = [on_program(tool, rate, program) for program in PROGRAMS[tool.language]]
    seconds = sum(ours.wall for each in contests for ours, _ in each.pairs)
    delivered = sum(samples(each.stacks) for each in contests) / seconds
    return [
        spread(added(contests, "wall"), "+.1f", "%"),
        total_cpu(contests),
        f"{statistics.median(each.mebibytes for each in contests):+.1f} MiB",
        f"{delivered:,.0f} Hz" if delivered else "",
    ]


def serving(tool: Tool, rate: int) -> list[str]:
    with Server(plain(tool), rate) as twin, Server(tool, rate) as subject:
        result = [contest(subject, twin, TURNS)]
    slowdown, latency = (spread(added(result, what), "+.1f", "%") for what in ("wall", "p99"))
    return [slowdown, total_cpu(result), latency]


def exactness(tool: Tool, rate: int) -> list[str]:
    result = on_program(tool, rate, "truth", 2 * TURNS)
    taken = samples(result.stacks)
    in_routes = [stack for stack in result.stacks if stack.is_in_route()]
    broken = samples([stack for stack in result.stacks if not stack.is_whole()]) / taken
    wrong = samples([stack for stack in in_routes if stack.has_wrong_tag()]) / samples(in_routes)
    has_tags = any(stack.route for stack in in_routes)
    lost = "not told" if result.lost is None else f"{result.lost / (taken + result.lost):.1%}"
    return [f"{taken:,.0f}", f"{broken:.1%}", f"{wrong:.1%}" if has_tags else "no tags", lost]


COST = "slowdown", "total CPU", "memory", "rate"
TABLES = [
    ("programs at 100 Hz", cost, 100, COST),
    ("programs at 1,000 Hz", cost, 1000, COST),
    ("a server at 100 Hz", serving, 100, ("slowdown", "total CPU", "p99 latency")),
    ("known calls at 1,000 Hz", exactness, 1000, ("samples", "broken", "wrong tags", "lost")),
]


def main() -> None:
    if len(CORES) < 2:
        sys.exit("this needs two cores")
    os.sched_setaffinity(0, CORES[1:])
    signal.signal(signal.SIGINT, signal.default_int_handler)  # or the peers might inherit SIG_IGN
    for tool in TOOLS:
        if not tool.is_installed():
            print(f"{tool.name} could not be installed, and is left out.")
    for what, measure, rate, titles in TABLES:
        words = sys.argv[1:]
        chosen = [t for t in TOOLS if all(w in f"{what} {t.language} {t.name}" for w in words)]
        if chosen:
            print()
            heading(what, *titles)
        for tool in filter(Tool.is_installed, chosen):
            if measure is exactness and tool.inside == "empty":
                continue
            try:
                cells(f"{tool.language.title()}: {tool.name}", *measure(tool, rate))
            except (OSError, subprocess.SubprocessError) as error:
                cells(f"{tool.language.title()}: {tool.name}", f"failed: {error}")


if __name__ == "__main__":
    main()
