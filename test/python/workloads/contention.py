"""compute|release: four threads work for a second, with the GIL or without."""

import hashlib
import os
import sys
import threading
import time

import inprof

DATA = bytes(4 << 20)
THREADS = 4


def work():
    with inprof.tag(work=sys.argv[1]):
        ready.release()
        os.read(gate, 1)
        while time.monotonic() < end:
            if sys.argv[1] == "release":
                hashlib.sha256(DATA)


# The GIL is unfair: threads at work could keep it from the one that starts the rest for half a
# second. So one system call sets them all off. A barrier would let them go one by one.
ready, (gate, opener) = threading.Semaphore(0), os.pipe()
inprof.start("profiles/", mode="wall", rate=500)
threads = [threading.Thread(target=work) for _ in range(THREADS)]
for thread in threads:
    thread.start()
    ready.acquire()
end = time.monotonic() + 1
os.write(opener, bytes(THREADS))
for thread in threads:
    thread.join()
