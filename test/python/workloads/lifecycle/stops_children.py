"""Stops while a child is sampled. Fails unless the child's sampling ends."""

import os
import time

import inprof

inprof.start()
readable, writable = os.pipe()
if os.fork() == 0:
    os.write(writable, b"%d" % inprof.running())
    deadline = time.monotonic() + 60
    while inprof.running() and time.monotonic() < deadline:
        time.sleep(0.01)
    os._exit(inprof.running())
assert os.read(readable, 1) == b"1"
inprof.stop()
assert os.wait()[1] == 0
