"""Forks that many times amid busy threads. Prints what it holds, after a tenth and at the end."""

import hashlib
import itertools
import json
import os
import sys
import threading
import time

import inprof

done, warm = threading.Event(), threading.Semaphore(0)


def busy():
    for turn in itertools.count():
        if turn == 10:
            warm.release()
        if done.wait(0.002):
            return
        with inprof.tag(at=time.monotonic_ns() % 100):
            hashlib.sha256(bytes(200_000))


def holdings():
    with open("/proc/self/status") as status, open("/proc/self/timers") as timers:
        memory = next(int(line.split()[1]) for line in status if line.startswith("RssAnon"))
        counts = len(os.listdir("/proc/self/fd")), timers.read().count("ID:")
    with open("/proc/self/maps") as maps:
        return [*counts, len(maps.readlines()), memory]


inprof.start(rate=1000)
threads = [threading.Thread(target=busy) for _ in range(2)]
for thread in threads:
    thread.start()
    warm.acquire()
count, held = int(sys.argv[1]), []
for number in range(1, count + 1):
    if os.fork() == 0:
        os._exit(not inprof.running())
    assert os.wait()[1] == 0
    if number in (count // 10, count):
        held.append(holdings())
done.set()
print(json.dumps(held))
