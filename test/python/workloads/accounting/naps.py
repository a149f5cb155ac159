"""Short-lived threads nap for microseconds, at the end of short-lived chains of calls.

Usage: naps.py SAMPLES. `link_K_N` is at depth N of chain K, and runs under the tag chain=K.
"""

import itertools
import sys
import threading
import time

import inprof

numbers = itertools.count()


def chain(number):
    depth = 20 + number % 50
    source = "".join(f"def link_{number}_{i}(): link_{number}_{i + 1}()\n" for i in range(depth))
    scope = {f"link_{number}_{depth}": lambda: time.sleep(number % 7 * 5e-5)}
    exec(source, scope)
    return scope[f"link_{number}_0"]


def nap():
    chains = {number: chain(number) for number in (next(numbers), next(numbers))}
    for _ in range(1000):
        for number, root in chains.items():
            with inprof.tag(chain=number):
                root()


def spawn():
    while inprof.stats()["samples"] < int(sys.argv[1]):
        thread = threading.Thread(target=nap)
        thread.start()
        thread.join()


inprof.start("profiles/", mode="wall", rate=5000)
other = threading.Thread(target=spawn)
other.start()
spawn()
other.join()
