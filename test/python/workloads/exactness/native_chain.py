"""Python calls C calls Python calls C. Usage: native_chain.py SAMPLES TURNS"""

import sys
import threading

from support import FORCED, storm

import inprof

sys.path.insert(0, "")
import chain

SAMPLES, TURNS = int(sys.argv[1]) / 3, int(sys.argv[2])


def inner():
    chain.spin(TURNS)


def outer():
    chain.call(inner)


def turns():
    wanted = inprof.stats()["samples"] + SAMPLES
    with storm():
        while inprof.stats()["samples"] < wanted:
            for _ in range(1 + 100_000 // TURNS):
                yield outer()


inprof.start("profiles/", native=True, **FORCED)
list(turns())
sorted(turns(), key=id)
thread = threading.Thread(target=list, args=(turns(),))
thread.start()
thread.join()
