"""Samples while no file may grow, and again once they may. Prints the figures and its CPU time."""

import json
import resource
import signal
import time

from support import burn

import inprof

signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
inprof.start("out/", rate=1000)
began = time.thread_time()
for phase, size in ("before", limits[0]), ("full", 1), ("after", limits[0]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    with inprof.tag(phase=phase):
        burn(0.1)
    inprof.snapshot()
cpu = time.thread_time() - began
inprof.stop()
print(json.dumps({"stats": inprof.stats(), "cpu": cpu}))
