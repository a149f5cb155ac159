"""Works under tags while no tick signals it. Prints each route's seconds, true and seen."""

import asyncio
import collections
import ctypes
import json
import os
import time

from support import burn

import inprof

CLOCK_MONOTONIC_COARSE = 6
SYS_TIMER_SETTIME = {"x86_64": 223, "aarch64": 110}[os.uname().machine]
truth = collections.Counter()


def work(route, seconds):
    before = time.thread_time()
    burn(seconds)
    truth[route] += time.thread_time() - before


async def task(route, seconds):
    with inprof.tag(route=route):
        for _ in range(40):
            work(route, seconds)
            await asyncio.sleep(0.001)
            time.sleep(0.0001)


async def tasks():
    await asyncio.gather(task("first", 0.003), task("second", 0.005))


def disarm_timers():
    with open("/proc/self/timers") as timers:
        for line in timers:
            if line.startswith("ID:"):
                never = ctypes.create_string_buffer(32)
                assert not ctypes.CDLL(None).syscall(
                    SYS_TIMER_SETTIME, int(line[3:]), 0, never, None
                )


with inprof.run(timer="thread", rate=1000) as profile:
    disarm_timers()
    for _ in range(40):
        with inprof.tag(route="block"):
            work("block", 0.003)
        time.sleep(0.0001)
    asyncio.run(tasks())
seen = collections.Counter()
for sample in profile.samples():
    if sample.tags and sample.stack[-1].name == "(between ticks)":
        seen[sample.tags["route"]] += sample.values["cpu"] / 1e9
print(json.dumps({"truth": truth, "seen": seen, "tick": time.clock_getres(CLOCK_MONOTONIC_COARSE)}))
