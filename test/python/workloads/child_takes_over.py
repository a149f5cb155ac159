"""A forked child starts a sampling of its own."""

import os

from support import burn

import inprof

inprof.start("parent.inprof")
if os.fork() == 0:
    inprof.start("child.inprof", rate=500)
    burn(0.05)
    os._exit(inprof.stop() is None)
assert os.wait()[1] == 0 and inprof.running()
