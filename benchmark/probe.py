"""Prints the milliseconds that processes.py compares: probe.py fork|start on|off."""

import os
import sys
import time

what, mode = sys.argv[1:]
begun = time.monotonic()
if mode == "on":
    import inprof

    inprof.start()
if what == "start":
    print((time.monotonic() - begun) * 1000)
    sys.exit()

readable, writable = os.pipe()
rounds = []
for _ in range(101):
    begun = time.monotonic()
    if os.fork() == 0:
        os.write(writable, b"%f" % time.monotonic())
        os._exit(0)
    returned = time.monotonic()
    os.wait()
    reaped = time.monotonic()
    rounds.append([at - begun for at in (returned, float(os.read(readable, 64)), reaped)])
print(*(sorted(column)[50] * 1000 for column in zip(*rounds, strict=True)))
