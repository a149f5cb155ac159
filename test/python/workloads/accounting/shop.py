"""Serves requests that parse, render and wait, in the modes that the arguments name.

A forked child serves as many and is killed. Each prints the seconds that it waited.
"""

import html
import json
import os
import signal
import sys
import time

import inprof

REQUESTS = 10
ORDER = json.dumps([{"name": f"<item {i}>", "sizes": [i, i + 1000]} for i in range(500)])


def parse():
    return json.loads(ORDER)


def render(items):
    return "".join([f"<li>{html.escape(item['name'])} {item['sizes']}</li>" for item in items])


def query():
    start = time.monotonic()
    time.sleep(0.03)
    return time.monotonic() - start


def serve():
    with inprof.tag(route="/cart"):
        waited = 0
        for _ in range(REQUESTS):
            waited += query()
            render(parse())
    inprof.snapshot()  # A killed process would lose its latest waits.
    os.write(1, f"{waited}\n".encode())  # One write cannot be mixed with the other process's.


inprof.start("profiles/", mode=sys.argv[1:], alloc_interval=16, rate=500)
if os.fork() == 0:
    serve()
    os.kill(os.getpid(), signal.SIGKILL)
serve()
os.wait()
inprof.stop()
