"""Allocates at three sites, in a pattern that repeats at the sampling's own interval.

Prints the objects of each, and the bytes of the site whose blocks are large.
"""

import itertools
import json
import sys

import inprof

BATCHES, BATCH = 24, 250
ROUNDS = BATCHES * BATCH


def many():
    for _ in itertools.repeat(None, 153):
        object()


def some():
    for _ in itertools.repeat(None, 76):
        object()


def few():
    for _ in itertools.repeat(None, 24):
        object()


def large():
    bytes(20_000)


inprof.start("profiles/", mode="alloc", alloc_interval=32)
for _ in range(BATCHES):
    with inprof.tag(phase="small"):
        for _ in itertools.repeat(None, BATCH):
            many()
            some()
            few()
    with inprof.tag(phase="large"):
        for _ in itertools.repeat(None, BATCH):
            large()
    inprof.snapshot()  # It empties the ring, which holds a batch however busy the machine is.
inprof.stop()
objects = {"many": 154 * ROUNDS, "some": 77 * ROUNDS, "few": 25 * ROUNDS, "large": ROUNDS}
print(json.dumps({"objects": objects, "large": sys.getsizeof(bytes(20_000)) * ROUNDS}))
