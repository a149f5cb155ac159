"""WAY [OUTPUT]: works, forks two children that work, and works again. Prints each one's CPU."""

import json
import multiprocessing
import os
import sys
import threading
import time

from support import burn

import inprof


def work(name):
    began = time.thread_time()
    with inprof.tag(work=name):
        burn(0.06)
    line = {"work": name, "pid": os.getpid(), "cpu": time.thread_time() - began}
    os.write(1, json.dumps(line).encode() + b"\n")


def by_fork(name, leave=os._exit):
    pid = os.fork()
    if pid == 0:
        work(name)
        leave(0)
    assert os.waitpid(pid, 0)[1] == 0


def by_multiprocessing(name):
    child = multiprocessing.get_context("fork").Process(target=work, args=[name])
    child.start()
    child.join()
    assert child.exitcode == 0


def by_thread(name):
    thread = threading.Thread(target=inprof.tag(origin="forker")(by_fork), args=[name])
    thread.start()
    thread.join()


ways = {
    "_exit": by_fork,
    "exit": lambda name: by_fork(name, sys.exit),
    "exec": lambda name: by_fork(name, lambda _: os.execv("/bin/true", ["true"])),
    "library": by_multiprocessing,
    "thread": by_thread,
}
inprof.start(*sys.argv[2:], rate=1000)
work("before")
with inprof.tag(origin="forker"):
    for number in range(2):
        ways[sys.argv[1]](f"child {number}")
work("after")
