"""busy.py RATE THREADS STACKS SECONDS...: keeps threads busy 60 frames deep, for footprint.py.

After each stretch of SECONDS of CPU time it prints a line of JSON. At rate 0 it does not even
import inprof.
"""

import ctypes
import hashlib
import json
import random
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from measuring import at_depth

RATE, THREADS, STACKS = map(int, sys.argv[1:4])
BLOCK = bytes(50_000)
handler_nanoseconds = ctypes.CDLL(None).handler_nanoseconds
handler_nanoseconds.restype = ctypes.c_uint64


def branch(number: int) -> Callable[[], object]:
    """It has five frames of its own."""
    source = "".join(f"def b{number}_{i}(): b{number}_{i + 1}()\n" for i in range(4))
    scope = {"__name__": "branches", "sha256": hashlib.sha256, "BLOCK": BLOCK}
    exec(f"{source}def b{number}_4(): sha256(BLOCK)", scope)
    return scope[f"b{number}_0"]


def work() -> float:
    while threading.main_thread().is_alive():
        random.choice(branches)()
    return 0


def report() -> None:
    status = Path("/proc/self/status").read_text()
    figures = {"memory": int(status.split("VmRSS:")[1].split()[0])}
    if RATE:
        stats = inprof.stats()
        cost = handler_nanoseconds() / 1e9 + stats["overhead"]
        figures |= {"samples": stats["samples"], "cost": cost}
    print(json.dumps(figures), flush=True)


branches = [branch(number) for number in range(STACKS)]
if RATE:
    import inprof

    inprof.start(rate=RATE)
for _ in range(THREADS):
    threading.Thread(target=at_depth, args=(50, work)).start()
for seconds in sys.argv[4:]:
    until = time.process_time() + float(seconds)
    while time.process_time() < until:
        time.sleep(0.1)
    report()
if RATE:
    inprof.stop()
