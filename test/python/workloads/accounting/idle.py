"""THREADS SECONDS [kill|off|standby]: threads wait in `idle`. Prints figures as JSON."""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import inprof

count, seconds, how = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]
never = threading.Event()


def idle():
    with inprof.tag(role="idle"):
        never.wait()


def figures():
    status = Path("/proc/self/status").read_text()
    size = sum(path.stat().st_size for path in Path("profiles").glob("*.inprof"))
    memory = int(status.split("VmRSS:")[1].split()[0]) << 10
    return {"cpu": time.process_time(), "size": size, "memory": memory}


for _ in range(count):
    threading.Thread(target=idle, daemon=True).start()
if how != ["off"]:
    inprof.start("profiles/", mode="wall", standby=how == ["standby"])
time.sleep(0.5)
before = figures()
time.sleep(seconds)
print(json.dumps([before, figures(), inprof.stats()]), flush=True)
if how == ["kill"]:
    os.kill(os.getpid(), signal.SIGKILL)
