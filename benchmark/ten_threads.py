"""Keeps ten threads busy 60 frames deep, and prints its peak resident memory in KiB.

Usage: ten_threads.py [RATE]. Without a rate it does not even import inprof.
"""

import hashlib
import sys
import threading
import time
from pathlib import Path

BLOCK = bytes(100_000)


def work(depth: int) -> None:
    if depth:
        work(depth - 1)
        return
    while time.thread_time() < 0.6:  # long enough to go round a whole ring
        hashlib.sha256(BLOCK)


def main() -> None:
    if sys.argv[1:]:
        import inprof

        inprof.start(rate=int(sys.argv[1]))
    threads = [threading.Thread(target=work, args=(60,)) for _ in range(10)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    if sys.argv[1:]:
        inprof.stop()


if __name__ == "__main__":
    main()
