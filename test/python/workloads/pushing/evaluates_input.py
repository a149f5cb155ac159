"""Starts as the environment says, then runs each line of its input and prints the value as JSON."""

import ctypes
import json
import os
import sys
from collections.abc import Callable

from sampled import burn_until_sampled

import inprof

libc = ctypes.CDLL(None)


def work(route: str) -> None:
    with inprof.tag(route=route):
        burn_until_sampled(5)


def in_child(*steps: Callable[[], object]) -> None:
    if (pid := os.fork()) == 0:
        for step in steps:
            step()
        sys.exit()
    os.waitpid(pid, 0)


def daemonize() -> None:
    if os.fork():
        sys.exit()


if os.environ.get("ADOPTS_ORPHANS"):
    libc.prctl(36, 1)
inprof.start()
for line in sys.stdin:
    print(json.dumps(eval(line), default=str), flush=True)
