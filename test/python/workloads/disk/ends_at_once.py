"""WAY OUTPUT: prints its count of samples and its mappings, and ends without exit handlers.

Before a `kill` it waits until a reader finds those samples, which it does nothing to bring about.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

from sampled import burn_until_sampled

import inprof

inprof.start(sys.argv[2], rate=1000)
maps = Path("/proc/self/maps").read_text()
burn_until_sampled(10)
samples = inprof.stats()["samples"]
print(json.dumps({"samples": samples, "maps": maps}), flush=True)
if sys.argv[1] == "exit":
    os._exit(0)
if sys.argv[1] == "exec":
    os.execvp("true", ["true"])
while inprof.load(sys.argv[2]).stats["samples"] < samples:
    time.sleep(0.01)
signal.raise_signal(signal.SIGKILL)
