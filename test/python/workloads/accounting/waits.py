"""Two threads compute, sleep, wait on a queue and block in a socket, by turns and at random.

Usage: waits.py SAMPLES. Prints the wall seconds of each kind, of the threads' whole lives, and of
their queueing for a core.
"""

import collections
import json
import os
import queue
import random
import socket
import sys
import threading
import time
from pathlib import Path

import inprof

SAMPLES = int(sys.argv[1])
items = queue.SimpleQueue()
near, far = socket.socketpair()
requests = queue.SimpleQueue()
truths = []


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def sleep(seconds):
    time.sleep(seconds)


def take(seconds):
    requests.put((seconds, lambda: items.put(None)))
    items.get()


def receive(seconds):
    requests.put((seconds, lambda: far.send(b"x")))
    near.recv(1)


def serve():
    while True:
        seconds, answer = requests.get()
        time.sleep(seconds)
        answer()


def queued_time():
    return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9


def work(seed):
    pick, truth, born = random.Random(seed), collections.Counter(), time.monotonic()
    queued = queued_time()
    while not truth or inprof.stats()["samples"] < SAMPLES:
        for kind, most in (compute, 0.002), (sleep, 0.012), (take, 0.006), (receive, 0.003):
            seconds = pick.uniform(0, most)
            with inprof.tag(kind=kind.__name__):
                start = time.monotonic()
                kind(seconds)
                truth[kind.__name__] += time.monotonic() - start
    truth.update(queued=queued_time() - queued, life=time.monotonic() - born)
    truths.append(truth)


if os.geteuid() == 0:
    os.setuid(65534)
go = threading.Event()
older = threading.Thread(target=lambda: (go.wait(), work(1)), name="worker")
older.start()
threading.Thread(target=serve, daemon=True).start()
inprof.start(mode="wall", rate=1000)
go.set()
younger = threading.Thread(target=work, args=(2,), name="worker")
younger.start()
older.join()
younger.join()
inprof.stop()
print(json.dumps({key: truths[0][key] + truths[1][key] for key in truths[0]}))
