"""For each line of its input, it and a child are sampled with that line as their route.

Usage: takes_turns.py [bulky]

A turn ends with samples under the route LINE-end. A bulky one has no child, and records 16 KB.
"""

import os
import sys

from sampled import burn_until_sampled

import inprof

is_bulky = "bulky" in sys.argv

inprof.start()
for turn in map(str.strip, sys.stdin):
    bulk = {f"key{number}": f"{turn} {number}".ljust(1000, ".") for number in range(16 * is_bulky)}
    with inprof.tag(bulk, route=turn):
        burn_until_sampled()
    if not is_bulky:
        if (pid := os.fork()) == 0:
            with inprof.tag(route=f"{turn}-child"):
                burn_until_sampled()
            sys.exit()
        os.waitpid(pid, 0)
    with inprof.tag(route=f"{turn}-end"):
        burn_until_sampled()
