"""Works a little, under three tags, until the file `enough` exists or the seconds are over.

Usage: pushes.py SECONDS [exit|stop|kill|forks|daemon|outlived|exec]

The options come from the environment.
"""

import json
import os
import signal
import sys
import threading
import time

from support import burn

import inprof

seconds, ending = float(sys.argv[1]), (*sys.argv[2:], "exit")[0]
longest = {"nap": 0, "fork": 0}


def timed(name, action):
    began = time.monotonic()
    action()
    longest[name] = max(longest[name], time.monotonic() - began)


def fork():
    if (pid := os.fork()) == 0:
        with inprof.tag(route="child"):
            burn(0.01)
        sys.exit()
    os.waitpid(pid, 0)


def work(prefix=""):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not os.path.exists("enough"):
        for route in "abc":
            with inprof.tag(route=prefix + route):
                burn(0.003)
        timed("nap", lambda: time.sleep(0.1))
        if ending == "forks":
            timed("fork", fork)


inprof.start()
threading.Thread(target=time.sleep, args=(999,), daemon=True).start()
work()
if ending == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
if ending == "exec":
    os.execv(sys.executable, [sys.executable, *sys.argv[:2]])
if ending in ("daemon", "outlived") and os.fork() == 0:
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    work("daemon-")
    sys.exit()
if ending == "stop":
    inprof.stop()
with open("/proc/thread-self/children") as children:
    report = {"longest": longest, "stats": inprof.stats(), "children": children.read().split()}
print(json.dumps({**report, "ended": time.monotonic()}))
