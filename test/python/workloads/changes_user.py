"""A child becomes nobody, works, and forks a child of its own."""

import os

from support import burn

import inprof

inprof.start(rate=1000)
if os.fork() == 0:
    os.setgid(65534)
    os.setuid(65534)
    grandchild = os.fork()
    with inprof.tag(who="child" if grandchild else "grandchild"):
        burn(0.2)
    if grandchild:
        os.wait()
    os._exit(0)
os.wait()
