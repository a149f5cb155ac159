"""A child becomes nobody, works, and forks a child of its own. Each prints what it counted."""

import json
import os

from accounts import count_tagged

import inprof

inprof.start(rate=1000)
if os.fork() == 0:
    os.setgid(65534)
    os.setuid(65534)
    grandchild = os.fork()
    who = "child" if grandchild else "grandchild"
    work = count_tagged(int(os.environ.get("SAMPLES_OF_WORK", "10")), who=who)
    os.write(1, json.dumps({"who": who, **work}).encode() + b"\n")
    if grandchild:
        os.wait()
    os._exit(0)
os.wait()
