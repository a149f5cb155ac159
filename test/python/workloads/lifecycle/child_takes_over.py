"""A forked child starts a sampling of its own."""

import os

from sampled import burn_until_sampled

import inprof

inprof.start("parent.inprof")
if os.fork() == 0:
    inprof.start("child.inprof", rate=500)
    burn_until_sampled()
    os._exit(inprof.stop() is None)
assert os.wait()[1] == 0 and inprof.running()
