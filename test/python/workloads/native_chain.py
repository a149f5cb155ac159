"""Python calls C calls Python calls C. Usage: native_chain.py SECONDS TURNS"""

import sys
import threading
import time

import inprof

sys.path.insert(0, "")
import chain

SECONDS, TURNS = float(sys.argv[1]) / 3, int(sys.argv[2])


def inner():
    chain.spin(TURNS)


def outer():
    chain.call(inner)


def turns():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        for _ in range(1 + 100_000 // TURNS):
            yield outer()


inprof.start("profiles/", rate=2000, native=True)
list(turns())
sorted(turns(), key=id)
thread = threading.Thread(target=list, args=(turns(),))
thread.start()
thread.join()
