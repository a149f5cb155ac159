"""THREADS OUTPUT [FORBIDDEN CALL]: works in tagged steps until SIGKILL.

Prints `THREAD STEP TIME` as each step ends, and last of all the time of the kill.
"""

import itertools
import os
import random
import signal
import sys
import threading
import time

from support import helpers

import inprof


def work(number):
    for step in itertools.count():
        with inprof.tag(worker=number, step=step):
            helpers.burn_in_user_code(5000)
        os.write(1, f"{number} {step} {time.time()}\n".encode())
        if step == 5:
            under_way.release()
        time.sleep(0.002 * threads)


threads, under_way = int(sys.argv[1]), threading.Semaphore(0)
for call in sys.argv[3:]:
    assert helpers.forbid(call.encode()) == 0
inprof.start(sys.argv[2], rate=1000)
for number in range(threads):
    threading.Thread(target=work, args=[number]).start()
time.sleep(random.uniform(0.4, 0.5))
for _ in range(threads):
    under_way.acquire()
os.write(1, f"{time.time()}\n".encode())
os.kill(os.getpid(), signal.SIGKILL)
