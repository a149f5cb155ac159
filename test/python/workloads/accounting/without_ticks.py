"""[greenlets]: works under tags while no tick signals it.

It prints each route's seconds, true and seen.
"""

import asyncio
import collections
import ctypes
import json
import os
import sys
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


def blocks_and_tasks():
    for _ in range(40):
        with inprof.tag(route="block"):
            work("block", 0.003)
        time.sleep(0.0001)
    asyncio.run(tasks())


def greenlets():
    import greenlet

    def serve(route, seconds):
        with inprof.tag(route=route):
            for _ in range(40):
                work(route, seconds)
                greenlet.getcurrent().parent.switch()

    first, second = greenlet.greenlet(serve), greenlet.greenlet(serve)
    while not second.dead:
        first.switch("first", 0.003)
        time.sleep(0.0001)
        second.switch("second", 0.005)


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
    (greenlets if sys.argv[1:] else blocks_and_tasks)()
seen = collections.Counter()
for sample in profile.samples():
    if sample.tags and sample.stack[-1].name == "(between ticks)":
        seen[sample.tags["route"]] += sample.values["cpu"] / 1e9
print(json.dumps({"truth": truth, "seen": seen, "tick": time.clock_getres(CLOCK_MONOTONIC_COARSE)}))
