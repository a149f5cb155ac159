"""Starts no sampling: works, prints its pid and what it counted, and then runs the command given.

relay.py [spawn|system|exec COMMAND...]
"""

import json
import os
import shlex
import subprocess
import sys
import time

SAMPLES = int(os.environ.get("SAMPLES_OF_WORK", "5"))
inprof = sys.modules.get("inprof")  # An import might do what the environment failed to.


def count():
    return inprof.stats()["samples"] if inprof else 0


def work():
    first = count()
    while inprof and inprof.running() and count() < first + SAMPLES:
        for _ in range(20_000):
            pass
    return count() - first


began, before = time.thread_time(), count()
counts = {"least": work(), "most": count() - before}
print(json.dumps({"pid": os.getpid(), "cpu": time.thread_time() - began, **counts}), flush=True)
way, *command = sys.argv[1:] or [None]
if way == "spawn":
    subprocess.run(command, check=True)
elif way == "system":
    sys.exit(os.system(shlex.join(command) + "; exit $?") != 0)
elif way == "exec":
    os.execvp(command[0], command)
