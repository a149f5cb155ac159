"""WAY [OUTPUT]: works, forks two children that work, and works again. Prints what each counted."""

import json
import multiprocessing
import os
import sys
import threading

from accounts import count_tagged
from forking import excusing_a_slow_fork

import inprof

SAMPLES = int(os.environ.get("SAMPLES_OF_WORK", "8"))


def work(name):
    if not inprof.running():
        return
    line = {"work": name, "pid": os.getpid(), **count_tagged(SAMPLES, work=name)}
    os.write(1, json.dumps(line).encode() + b"\n")


def by_fork(name, leave=os._exit):
    with excusing_a_slow_fork():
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
    # The kernel's thread outlives the join, and a sample of it would count towards the next work.
    while os.path.exists(f"/proc/self/task/{thread.native_id}"):
        os.sched_yield()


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
