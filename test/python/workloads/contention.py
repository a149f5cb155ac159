"""compute|release: four threads work for a second, with the GIL or without."""

import hashlib
import sys
import threading
import time

import inprof

DATA = bytes(4 << 20)


def work():
    with inprof.tag(work=sys.argv[1]):
        while time.monotonic() < end:
            if sys.argv[1] == "release":
                hashlib.sha256(DATA)


inprof.start("profiles/", mode="wall", rate=500)
threads = [threading.Thread(target=work) for _ in range(4)]
end = time.monotonic() + 1
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
