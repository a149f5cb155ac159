"""DRIVER SAMPLES: does a bit of everything until it has had that many. See test/soak/soak.py."""

import asyncio
import gc
import itertools
import json
import sys
import threading
from pathlib import Path

from support import helpers

import inprof

DRIVER, WANTED = sys.argv[1], int(sys.argv[2])
numbers = itertools.count()


def countdown(depth):
    yield depth
    if depth:
        yield from countdown(depth - 1)


def descend(depth):
    if depth == 0:
        raise KeyError(sum(countdown(8)))
    return descend(depth - 1) if depth % 4 else sorted([depth - 1], key=descend)


async def task(number):
    with inprof.tag(task=number % 7):
        await asyncio.sleep(0)


async def tasks():
    await asyncio.gather(*map(task, range(4)))


def work():
    number = next(numbers)
    with inprof.tag(request=number):
        try:
            descend(number % 40)
        except KeyError:
            scope = {"__name__": f"m{number}"}
            exec(f"def f{number}(): return [[n] for n in range(50)]\nf{number}()", scope)


def taken():
    stats = inprof.stats()
    return stats["samples"] + stats["lost"]["max_size"]


def memory():
    gc.collect()
    return Path("/proc/self/smaps").read_text()


def work_until(samples):
    if DRIVER == "storm":
        helpers.begin_storm(25_000)
    if DRIVER == "step":
        helpers.begin_stepping()
    while taken() < samples:
        for _ in range(2 if DRIVER == "step" else 30):
            work()
        loop.run_until_complete(tasks())
        if DRIVER != "step":  # A new thread would inherit the trap, with its signals blocked.
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
    if DRIVER in ("storm", "step"):
        (helpers.end_storm if DRIVER == "storm" else helpers.end_stepping)()
    return memory()


loop = asyncio.new_event_loop()
inprof.start()
early, late = work_until(WANTED // 3), work_until(WANTED)
print(json.dumps({"samples": taken(), "early": early, "late": late, "stats": inprof.stats()}))
