"""Wanders up and down a call graph in which each line of a function has a callee of its own.

Usage: deep_stacks.py SAMPLES timer|faulthandler|step

`at_N_WAY` runs at depth N and was called in that way, by the line of its caller that ends `# WAY`.
So a stack is whole only if it counts up from 0, and each line agrees with the next name.
"""

import contextlib
import faulthandler
import functools
import gc
import itertools
import random
import re
import sys
import types
from pathlib import Path

from support import FORCED, helpers, storm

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
    # Below `least` it always goes one deeper. Above, it does so until a coin says no.
    body = [" for _ in (1,):" if depth < least else " while next(coins):", "  way = next(ways)"]
    for index, (callee, call) in enumerate(CALLS.items()):
        line = call.format(f=f"at_{depth + 1}_{callee}")
        body += [f"  if way == {index}:", f"   {line} # {callee}"]
        body += ["   except KeyError: pass"] * (callee == "raising")
    lines = head + (body if depth < most else []) + tail
    name = f"at_{depth}_{way}"
    return [f"def {name}(x=0):", *(f" {line}" for line in lines), KINDS.get(way, "").format(f=name)]


def moved(code, depths, lines):
    """The code as it would be compiled that many depths and lines further on."""

    def rename(name):
        return re.sub(r"(?<=^at_)\d+", lambda depth: str(int(depth[0]) + depths), name)

    constants = [
        moved(c, depths, lines) if type(c) is types.CodeType else c for c in code.co_consts
    ]
    return code.replace(
        co_name=rename(code.co_name),
        co_qualname=rename(code.co_qualname),
        co_names=tuple(map(rename, code.co_names)),
        co_consts=tuple(constants),
        co_firstlineno=code.co_firstlineno + lines,
    )


def build(least, most, coins, ways):
    scope = {
        "__name__": "graph",
        "partial": functools.partial,
        "coins": itertools.cycle(coins),
        "ways": itertools.cycle(ways),
    }
    lines = []
    for depth in range(most + 1):
        level = [line for way in CALLS for line in function(depth, way, least, most)]
        if depth in (0, least, most):  # The levels between differ in their names alone.
            code, compiled_at = compile("\n".join(level), "graph.py", "exec"), depth
        exec(moved(code, depth - compiled_at, len(lines)), scope)
        lines += level
    Path("graph.py").write_text("\n".join(lines))
    return scope["at_0_plain"]


def build_deep():
    """Every descent goes to the bottom by fits and starts, so that no depth is seldom seen."""
    pick, coins = random.Random(1), []
    for way in [1, 0] * 40:
        coins += pick.sample([way] * 200 + [1 - way] * 50, 250)
    return build(50, 200, coins, pick.choices(range(len(CALLS)), k=20_011))


def wander(root, descents):
    for _ in range(descents):
        root()


def step_through(samples):
    """A descent makes five calls, so three of them take every way."""
    root = build(2, 5, [1, 1, 1, 0, 0, 0], range(len(CALLS)))
    wander(root, 60)  # so that some instructions are specialised, and some not yet
    gc.disable()  # A collection can take millions of steps.
    begin, end = helpers.begin_stepping, helpers.end_stepping
    inprof.start("profiles/", **FORCED)
    descents = 3
    while inprof.stats()["samples"] < samples:
        begin()
        wander(root, descents)
        end()
        descents = 1


def main(samples, how):
    sys.setrecursionlimit(5000)
    if how == "step":
        step_through(samples)
        return
    if how == "faulthandler":
        faulthandler.enable()
    root = build_deep()
    inprof.start("profiles/", **{"rate": 5000} if how == "timer" else FORCED)
    with contextlib.nullcontext() if how == "timer" else storm():
        while inprof.stats()["samples"] < samples:
            wander(root, 5)


main(int(sys.argv[1]), sys.argv[2])
