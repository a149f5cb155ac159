"""SEED EVENTS: three threads start, stop, run blocks, fork and take signals at random.

The process's first start races with a fork too. It prints how many blocks have ended.
"""

import contextlib
import os
import random
import signal
import sys
import threading
import traceback
import warnings

import inprof

SEED, EVENTS = map(int, sys.argv[1:])
blocks = []


def tolerate(message, call):
    try:
        call()
    except inprof.Error as error:
        if message not in str(error):
            raise


def start(dice, _depth):
    tolerate("already started", lambda: inprof.start(mode=dice.choice(["cpu", "wall"])))


def run_block(dice, depth):
    with inprof.run(dice.choice([None, "a.inprof", "b.pb.gz", "out/"]), rate=1000):
        act(dice, dice.randrange(3), depth)
    blocks.append(None)


def fail_to_exec(_dice, _depth):
    with contextlib.suppress(FileNotFoundError):
        os.execv("missing", ["missing"])


def fork(dice, depth):
    if depth:
        return
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
        return
    signal.alarm(60)
    guard(dice, 3, 1)
    os._exit(0)


ACTIONS = [
    start,
    run_block,
    run_block,
    fail_to_exec,
    fork,
    lambda *_: inprof.stop(),
    lambda *_: inprof.stats(),
    lambda *_: tolerate("not running", inprof.snapshot),
    lambda *_: os.kill(os.getpid(), signal.SIGUSR1),
]


def act(dice, count, depth):
    for _ in range(count):
        dice.choice(ACTIONS)(dice, depth)


def guard(dice, count, depth, first=None):
    try:
        if first:
            first(dice, depth)
        act(dice, count, depth)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


warnings.filterwarnings("ignore", "This process.*multi-threaded")
signal.signal(signal.SIGUSR1, lambda *_: None)
environment = dict(os.environ)
threads = [
    threading.Thread(target=guard, args=[random.Random(SEED * 3 + number), EVENTS // 3, 0, first])
    for number, first in enumerate([start, fork, run_block])
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
inprof.stop()
assert not inprof.running()
assert os.environ == environment
with open("/proc/self/timers") as timers:
    assert timers.read() == ""
print(len(blocks))
