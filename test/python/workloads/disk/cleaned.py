"""MODE COMMAND [FAULTHANDLER]: runs the command twice amid busy threads, and prints the figures.

FAULTHANDLER says when that is enabled: `before` or `after` the start.
"""

import faulthandler
import json
import os
import signal
import sys
import threading

from sampled import burn_until_seen

import inprof


def stay_busy() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGBUS])
    while not done.is_set():
        [str(number) for number in range(100)]


def work(phase: str) -> None:
    with inprof.tag(phase=phase):
        burn_until_seen(lambda sample: sample.tags.get("phase") == phase)


done = threading.Event()
sys.setswitchinterval(0.0002)
if "before" in sys.argv[3:]:
    faulthandler.enable()
inprof.start("out/", mode=sys.argv[1], rate=1000)
if "after" in sys.argv[3:]:
    faulthandler.enable()
threads = [threading.Thread(target=stay_busy) for _ in range(3)]
for thread in threads:
    thread.start()
for phase in "first", "second":
    work(phase)
    assert os.system(sys.argv[2]) == 0
work("last")
done.set()
for thread in threads:
    thread.join()
print(json.dumps({"profile": inprof.stop().stats, "stats": inprof.stats()}))
