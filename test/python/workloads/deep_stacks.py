"""Wanders up and down a call graph in which each line of a function has a callee of its own.

Usage: deep_stacks.py SAMPLES timer|faulthandler|step

`at_N_WAY` runs at depth N and was called in that way, by the line of its caller that ends `# WAY`.
So a stack is whole only if it counts up from 0, and each line agrees with the next name.
"""

import faulthandler
import functools
import itertools
import random
import sys
from pathlib import Path

from support import helpers

import inprof

CALLS = {
    "plain": "{f}()",
    "keywords": "{f}(*(), **{{'x': 1}})",
    "map": "list(map({f}, (1,)))",
    "sort": "sorted((1,), key={f})",
    "partial": "partial({f}, 1)()",
    "init": "{f}_class()",
    "property": "{f}_object.value",
    "generator": "for _ in {f}(): pass",
    "resumed": "next({f}_running)",
    "thrown": "{f}_running.throw(KeyError())",
    "raising": "try: {f}()",
}
KINDS = {
    "init": "{f}_class = type('C', (), {{'__init__': {f}}})",
    "property": "{f}_object = type('C', (), {{'value': property({f})}})()",
    "resumed": "{f}_running = {f}(); next({f}_running)",
    "thrown": "{f}_running = {f}(); next({f}_running)",
}


def function(depth, way, least, most):
    tail = []
    if way in ("resumed", "thrown"):
        head = ["while True:", " try: yield", " except KeyError: pass"]
    elif way == "generator":
        head, tail = ["if True:", " yield"], ["yield"]
    else:
        head, tail = ["if True:", " pass"], ["raise KeyError"] if way == "raising" else []
    # Below `least` it always goes one deeper. Above, it does so once on average.
    body = [" for _ in (1,):" if depth < least else " while next(coins):", "  way = next(ways)"]
    for index, (callee, call) in enumerate(CALLS.items()):
        line = call.format(f=f"at_{depth + 1}_{callee}")
        body += [f"  if way == {index}:", f"   {line} # {callee}"]
        body += ["   except KeyError: pass"] * (callee == "raising")
    lines = head + (body if depth < most else []) + tail
    name = f"at_{depth}_{way}"
    return [f"def {name}(x=0):", *(f" {line}" for line in lines), KINDS.get(way, "").format(f=name)]


def build(least, most):
    lines = [
        line
        for depth in range(most + 1)
        for way in CALLS
        for line in function(depth, way, least, most)
    ]
    source = "\n".join(lines)
    Path("graph.py").write_text(source)
    pick = random.Random(1)
    scope = {
        "__name__": "graph",
        "partial": functools.partial,
        "coins": itertools.cycle([*pick.sample([0, 1] * 50_000, 100_000), *[0] * 7]),
        "ways": itertools.cycle(pick.choices(range(len(CALLS)), k=100_003)),
    }
    exec(compile(source, "graph.py", "exec"), scope)
    return scope["at_0_plain"]


def wander(root, samples):
    while inprof.stats()["samples"] < samples:
        for _ in range(5):
            root()


def main(samples, how):
    sys.setrecursionlimit(5000)
    if how == "faulthandler":
        faulthandler.enable()
    root = build(2, 5) if how == "step" else build(50, 200)
    if how == "step":
        for _ in range(60):  # so that some instructions are specialised, and some not yet
            root()
        inprof.start("profiles/", timer="thread", max_depth=65535)
        helpers.begin_stepping()
    else:
        inprof.start("profiles/", rate=5000)
    wander(root, samples)
    if how == "step":
        helpers.end_stepping()


main(int(sys.argv[1]), sys.argv[2])
