"""Knows nothing of inprof: works, prints its pid and CPU time, and then runs the command given.

relay.py [spawn|system|exec COMMAND...]
"""

import json
import os
import shlex
import subprocess
import sys
import time

SECONDS = float(os.environ.get("SECONDS_OF_WORK", "0.1"))


def work():
    start = time.thread_time()
    while time.thread_time() < start + SECONDS:
        for _ in range(20_000):
            pass
    return time.thread_time() - start


print(json.dumps({"pid": os.getpid(), "cpu": work()}), flush=True)
way, *command = sys.argv[1:] or [None]
if way == "spawn":
    subprocess.run(command, check=True)
elif way == "system":
    sys.exit(os.system(shlex.join(command) + "; exit $?") != 0)
elif way == "exec":
    os.execvp(command[0], command)
