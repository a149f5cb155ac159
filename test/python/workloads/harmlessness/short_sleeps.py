"""TIMER RATE SLEEPS: C code sleeps on four threads beside a busy one. Prints the EINTRs."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support import burn, helpers

import inprof

done = threading.Event()


def stay_busy():
    while not done.is_set():
        burn(0.005)
        helpers.burn_in_kernel(5000)


inprof.start(timer=sys.argv[1], rate=sys.argv[2])
busy = threading.Thread(target=stay_busy)
busy.start()
interrupted = rounds = 0
with ThreadPoolExecutor(4) as pool:
    while not rounds or inprof.stats()["samples"] <= 30:
        interrupted += sum(pool.map(helpers.count_interrupted_sleeps, [int(sys.argv[3])] * 4))
        rounds += 1
done.set()
busy.join()
print(json.dumps({"interrupted": interrupted, "samples": inprof.stop().stats["samples"]}))
