"""Samples while no file may grow, and again once they may. Prints the figures and the time."""

import json
import resource
import signal

from accounts import measure
from sampled import burn_until_sampled

import inprof


def go_through_phases():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for phase, size in ("before", limits[0]), ("full", 1), ("after", limits[0]):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        with inprof.tag(phase=phase):
            burn_until_sampled(10)
        inprof.snapshot()


signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
inprof.start("out/", rate=1000, timer="thread")  # Its weights are read off the clock.
span = measure(go_through_phases)
inprof.stop()
print(json.dumps({"stats": inprof.stats(), **span}))
