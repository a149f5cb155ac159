"""compute|release SECONDS: four threads work, with the GIL or without.

Prints the share of their time for which they were blocked, by the kernel's books.
"""

import hashlib
import os
import sys
import threading
import time
from pathlib import Path

import inprof

DATA = bytes(4 << 20)
THREADS, SECONDS = 4, float(sys.argv[2])
lives, runnable = [], []


def runnable_time():
    """On a core, or in the queue for one."""
    return (
        int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9 + time.thread_time()
    )


def work():
    ready.release()
    os.read(gate, 1)
    runnable_before = runnable_time()
    with inprof.tag(work=sys.argv[1]):
        start = time.monotonic()
        while time.monotonic() < start + SECONDS:
            if sys.argv[1] == "release":
                hashlib.sha256(DATA)
        lives.append(time.monotonic() - start)
    runnable.append(runnable_time() - runnable_before)


# The GIL is unfair: threads at work could keep it from the one that starts the rest for half a
# second. So one system call sets them all off. A barrier would let them go one by one.
ready, (gate, opener) = threading.Semaphore(0), os.pipe()
inprof.start("profiles/", mode="wall", rate=1000)
threads = [threading.Thread(target=work) for _ in range(THREADS)]
for thread in threads:
    thread.start()
    ready.acquire()
os.write(opener, bytes(THREADS))
for thread in threads:
    thread.join()
print(1 - sum(runnable) / sum(lives))
