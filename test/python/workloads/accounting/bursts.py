"""STYLE SECONDS: serves requests of 0.5, 1 and 3 ms between sleeps, at the default rate.

STYLE is loop, ids (a second tag that never repeats), threads, tasks, functions (which have no tags)
or busy (which never sleeps). It prints each kind's seconds by the thread's own clock and by the
profile.
"""

import asyncio
import collections
import json
import random
import sys
import threading
import time

import inprof

MILLISECONDS = {"short": 0.5, "medium": 1, "long": 3}
truth = collections.Counter()


def spin(turns):
    for _ in range(turns):
        pass


def work(kind, part=1):
    before = time.thread_time()
    spin(int(MILLISECONDS[kind] * part * TURNS))
    truth[kind] += time.thread_time() - before


def short():
    work("short")


def medium():
    work("medium")


def long():
    work("long")


def request(kind):
    with inprof.tag(route=kind):
        work(kind)


def request_with_id(kind):
    with inprof.tag(route=kind, id=str(random.getrandbits(64))):
        work(kind)


def request_in_thread(kind):
    thread = threading.Thread(target=request, args=(kind,))
    thread.start()
    thread.join()


def kinds():
    while time.monotonic() < END:
        yield random.choice(list(MILLISECONDS))


async def client():
    for kind in kinds():
        with inprof.tag(route=kind):
            work(kind, 0.25)
            await asyncio.sleep(random.uniform(0.001, 0.006))
            work(kind, 0.75)
        await asyncio.sleep(random.uniform(0.001, 0.012))


async def clients():
    await asyncio.gather(client(), client(), client())


def serve(style):
    serve_one = {
        "ids": request_with_id,
        "threads": request_in_thread,
        "functions": lambda kind: globals()[kind](),
    }
    for kind in kinds():
        serve_one.get(style, request)(kind)
        if style != "busy":
            time.sleep(random.uniform(0.001, 0.006))


def kind_of(sample):
    names = (frame.name.rpartition(".")[2] for frame in sample.stack)
    return sample.tags.get("route") or next((name for name in names if name in truth), None)


start = time.thread_time()
spin(1_000_000)
TURNS = 1000 / (time.thread_time() - start)
END = time.monotonic() + float(sys.argv[2])
with inprof.run() as profile:
    start = time.process_time()
    if sys.argv[1] == "tasks":
        asyncio.run(clients())
    else:
        serve(sys.argv[1])
    process = time.process_time() - start
seen, unseen = collections.Counter(), 0
for sample in profile.samples():
    seen[kind_of(sample) or "other"] += sample.values["cpu"] / 1e9
    unseen += sample.values["cpu"] / 1e9 * (sample.stack[-1].name == "(between ticks)")
figures = {"truth": truth, "seen": seen, "unseen": unseen, "process": process}
print(json.dumps(figures | {"stats": profile.stats}))
