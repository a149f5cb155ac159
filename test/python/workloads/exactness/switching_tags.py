"""Switches tags every 20 microseconds. `spin_KEY` runs only inside `block_KEY`, under key=KEY.

Usage: switching_tags.py SAMPLES threads|asyncio|uvloop|greenlet|slots|gevent
       switching_tags.py ROUNDS KIND step
"""

import asyncio
import contextlib
import gc
import itertools
import sys
import threading
import time

from support import FORCED, helpers, storm

import inprof

COUNT, KIND, IS_STEPPING = int(sys.argv[1]), sys.argv[2], len(sys.argv) > 3
WARM_ROUNDS, rounds = 30, itertools.count()
LEAST_ROUNDS = 10  # of each thread or task, so that none goes unseen
TASKS = 4 if IS_STEPPING else 12

TEMPLATE = """
def spin_{key}():
    end = clock() + 20e-6
    while clock() < end: pass

{async_}def block_{key}(switch):
    with tag(key="{key}"):
        spin_{key}()
        {await_}switch()
        spin_{key}()
"""


def blocks_of(owner, is_async=False):
    scope = {"__name__": "tagged", "clock": time.perf_counter, "tag": inprof.tag}
    words = {"async_": "async " * is_async, "await_": "await " * is_async}
    keys = [f"{owner}a", f"{owner}b"]
    exec("".join(TEMPLATE.format(key=key, **words) for key in keys), scope)
    blocks = [scope[f"block_{key}"] for key in keys]
    return blocks[:1] if IS_STEPPING else blocks * 20


def is_done(own_round):
    if not IS_STEPPING:
        return own_round > LEAST_ROUNDS and inprof.stats()["samples"] >= COUNT
    this_round = next(rounds)
    if this_round == WARM_ROUNDS:
        gc.disable()  # A collection can take millions of steps.
        helpers.end_stepping()  # so that ctypes has nothing left to prepare
        helpers.begin_stepping()
    if this_round == WARM_ROUNDS + COUNT:
        helpers.end_stepping()
    return this_round >= WARM_ROUNDS + COUNT


def work(blocks, switch):
    own_round = 0
    while not is_done(own_round := own_round + 1):
        for block in blocks:
            block(switch)


async def work_async(blocks):
    own_round = 0
    while not is_done(own_round := own_round + 1):
        for block in blocks:
            await block(lambda: asyncio.sleep(0))


def prepare_threads():
    threads = [threading.Thread(target=work, args=(blocks_of(i), int)) for i in range(4)]
    sys.setswitchinterval(0.0002)
    return lambda: ([thread.start() for thread in threads], [thread.join() for thread in threads])


def prepare_tasks(loop):
    owners = [blocks_of(i, is_async=True) for i in range(TASKS)]

    async def gather():
        await asyncio.gather(*map(work_async, owners))

    return lambda: loop.run_until_complete(gather())


def prepare_uvloop():
    import uvloop

    return prepare_tasks(uvloop.new_event_loop())


def prepare_greenlets(wrap=lambda switch: switch):
    from greenlet import greenlet

    def chain(owners):
        """Each greenlet starts the next, so that their C stacks lie one on top of the other."""
        me = greenlet.getcurrent()
        ring.append(me)
        if owners[1:]:
            greenlet(chain).switch(owners[1:])
        work(owners[0], wrap(ring[(ring.index(me) + 1) % len(ring)].switch))

    ring, owners = [], [blocks_of(i) for i in range(4)]
    return lambda: greenlet(chain).switch(owners)


def prepare_slots():
    """Without the GIL, greenlet lets go of another thread's slot method in mid-switch."""

    class Switch:
        def __init__(self, switch):
            self.switch = switch

        def __call__(self):
            self.switch()

    thread = threading.Thread(target=prepare_greenlets(Switch))
    return lambda: (thread.start(), thread.join())


def prepare_gevent():
    import gevent

    owners = [blocks_of(i) for i in range(TASKS)]
    return lambda: gevent.joinall([gevent.spawn(work, b, gevent.sleep) for b in owners])


PREPARE = {
    "threads": prepare_threads,
    "asyncio": lambda: prepare_tasks(asyncio.new_event_loop()),
    "uvloop": prepare_uvloop,
    "greenlet": prepare_greenlets,
    "slots": prepare_slots,
    "gevent": prepare_gevent,
}

# A storm would miss the first moments of a thread that has waited for the GIL.
IS_STORMY = not IS_STEPPING and KIND not in ("threads", "slots")
inprof.start("profiles/", **FORCED if IS_STORMY or IS_STEPPING else {"rate": 10000})
run = PREPARE[KIND]()  # after the start, so greenlet is imported behind the sampler's back
with storm() if IS_STORMY else contextlib.nullcontext():
    run()
