"""Forks 100 times amid threads that take snapshots. Prints how many processes were seen."""

import os
import threading

import inprof

done = threading.Event()


def churn():
    while not done.is_set():
        thread = threading.Thread(target=inprof.snapshot)
        thread.start()
        thread.join()


inprof.start(rate=5000)
churner = threading.Thread(target=churn)
churner.start()
for _ in range(100):
    if os.fork() == 0:
        os._exit(inprof.stats()["error"] is not None or not inprof.running())
    assert os.wait()[1] == 0
done.set()
churner.join()
print(inprof.stop().stats["processes"])
