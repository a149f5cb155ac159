"""standby|sampling|plain [nobody]: a busy thread, a forked child and a spawned one, until EOF.

Prints their pids when all are at work. A line `fork` adds a child, and `run` profiles a block.
"""

import multiprocessing
import os
import sys
import threading
import time
import warnings

from forking import excusing_a_slow_fork

import inprof


def spin():
    while True:
        for _ in range(10_000):
            object()
        time.sleep(0.002)


def work(role, ready):
    parent = os.getppid()
    thread = threading.Thread(target=inprof.tag(role=role)(spin), name="spinner", daemon=True)
    thread.start()
    ready.send(None)
    while role != "main" and os.getppid() == parent:
        time.sleep(0.05)


def add_child(method):
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context(method)
    child = context.Process(target=work, args=(method, theirs), daemon=True)
    with excusing_a_slow_fork():
        child.start()
    ours.recv()
    return child.pid


if __name__ == "__main__":
    warnings.simplefilter("always")
    if sys.argv[1] != "plain":
        inprof.start(standby=sys.argv[1] == "standby", tags={"host": "here"})
    pids = [] if sys.argv[2:] else [add_child("fork"), add_child("spawn")]
    ends = multiprocessing.Pipe()
    work("main", ends[0])
    if sys.argv[2:]:
        os.setuid(65534)
    print(os.getpid(), *pids, flush=True)
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        if line == "fork\n":
            print(add_child("fork"), flush=True)
        else:
            with inprof.run() as profile:
                time.sleep(0.1)
            print(profile.stats["processes"], flush=True)
    profile = inprof.stop()
    print(profile and profile.stats["samples"])
