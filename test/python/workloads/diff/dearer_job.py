"""A job that parses in a child, and renders. It prints what a comparison of three runs says."""

import os

from support import burn

import inprof


def parse(factor):
    burn(0.1 * factor)


def render(factor):
    burn(0.1 * factor)


for name, factors in {"plain": (1, 1), "one": (3, 1), "all": (3, 3)}.items():
    with inprof.run(f"{name}.inprof", rate=1000):
        if os.fork() == 0:
            parse(factors[0])
            os._exit(0)
        os.wait()
        render(factors[1])

plain, dearer = inprof.load("plain.inprof"), inprof.load("all.inprof")
print(plain.diff(dearer, per="run", fail_over="400%").splitlines()[2])
try:
    plain.diff(dearer, fail_over="20%")
except inprof.Error as error:
    print(error)
