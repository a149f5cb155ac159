"""Does five kinds of work at once, and prints the CPU seconds of each by its threads' own clocks.

Usage: known_shares.py RATE SECONDS_EACH [FORBIDDEN_SYSTEM_CALL...]
With SHORT_THREADS=0, there are no threads shorter than a tick.
"""

import json
import os
import resource
import sys
import threading
import time

from support import helpers

import inprof

RATE, SECONDS = int(sys.argv[1]), float(sys.argv[2])
SHORT_SECONDS = 0 if os.environ.get("SHORT_THREADS") == "0" else SECONDS / 4
truth, in_kernel = {}, {}


def interpreted():
    """Seldom reads the clock: that is a system call, where samples come at the tick's rate."""
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        for _ in range(200_000):
            pass


def without_lock():
    helpers.burn_in_user_code(int(SECONDS * 1e6))


def system_calls():
    helpers.burn_in_kernel(int(SECONDS * 1e6))


def short_thread():
    helpers.burn_in_user_code(500)


def sleeper():
    while "without_lock" not in truth:
        time.sleep(0.05)


def kernel_time():
    return resource.getrusage(resource.RUSAGE_THREAD).ru_stime


def measured(work):
    kernel_start, start = kernel_time(), time.thread_time()
    work()
    truth[work.__name__] = truth.get(work.__name__, 0) + time.thread_time() - start
    in_kernel[work.__name__] = in_kernel.get(work.__name__, 0) + kernel_time() - kernel_start


def spawner():
    while truth.get("short_thread", 0) < SHORT_SECONDS:
        thread = threading.Thread(target=measured, args=(short_thread,))
        thread.start()
        thread.join()


if os.geteuid() == 0:
    os.setuid(65534)
for call in sys.argv[3:]:
    assert helpers.forbid(call.encode()) == 0
sys.setswitchinterval(0.001)

# These two are older than the sampling.
go = threading.Event()
threads = [
    threading.Thread(target=lambda w=w: (go.wait(), measured(w)))
    for w in (interpreted, without_lock)
]
for thread in threads:
    thread.start()
inprof.start(rate=RATE)
start = time.process_time()
go.set()
younger = [threading.Thread(target=measured, args=(w,)) for w in (system_calls, sleeper)]
for thread in younger:
    thread.start()
measured(spawner)
for thread in threads + younger:
    thread.join()
process = time.process_time() - start
inprof.stop()
print(json.dumps({"truth": truth, "in_kernel": in_kernel, "process": process}))
