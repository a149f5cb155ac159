"""Works a little, under three tags, for that many rounds or until the file `enough` exists.

Usage: pushes.py ROUNDS [exit|stop|kill|forks|daemon|outlived|exec]

The options come from the environment. The first round is certain to be sampled, and adds the number
of its samples to the file `samples`. Each round adds a byte to `rounds`. A daemon goes on until
`daemon-enough` exists.
"""

import json
import os
import signal
import sys
import threading
import time

from sampled import burn_until_sampled
from support import burn

import inprof

MOST_ROUNDS = 1500

rounds, ending = int(sys.argv[1]), (*sys.argv[2:], "exit")[0]
longest = {"nap": 0, "fork": 0}


def timed(name, action):
    began = time.monotonic()
    action()
    longest[name] = max(longest[name], time.monotonic() - began)


def append(name, text):
    with open(name, "a") as file:
        file.write(text)


def fork():
    if (pid := os.fork()) == 0:
        with inprof.tag(route="child"):
            burn_until_sampled()
        sys.exit()
    os.waitpid(pid, 0)


def visit_routes(prefix, action):
    for route in "abc":
        with inprof.tag(route=prefix + route):
            action()


def work(count, prefix=""):
    before = inprof.stats()["samples"]
    visit_routes(prefix, burn_until_sampled)
    append(f"{prefix}samples", f"{inprof.stats()['samples'] - before}\n")
    for left in reversed(range(count)):
        if ending == "forks":
            timed("fork", fork)
        append(f"{prefix}rounds", ".")
        if not left or os.path.exists(f"{prefix}enough"):
            break
        timed("nap", lambda: time.sleep(0.1))
        visit_routes(prefix, lambda: burn(0.003))


def leave_a_daemon():
    """The uploader knows of a child only once that is sampling."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        os.close(writer)
        work(MOST_ROUNDS, "daemon-")
        sys.exit()
    os.close(writer)
    os.read(reader, 1)


inprof.start()
threading.Thread(target=time.sleep, args=(999,), daemon=True).start()
work(rounds)
if ending == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
if ending == "exec":
    os.execv(sys.executable, [sys.executable, *sys.argv[:2]])
if ending in ("daemon", "outlived"):
    leave_a_daemon()
if ending == "stop":
    inprof.stop()
with open("/proc/thread-self/children") as children:
    report = {"longest": longest, "stats": inprof.stats(), "children": children.read().split()}
print(json.dumps({**report, "ended": time.monotonic()}))
