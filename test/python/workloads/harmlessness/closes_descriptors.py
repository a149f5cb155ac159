"""TIMER [FORBIDDEN CALL]: closes every descriptor as a daemon does, and opens files of its own."""

import json
import os
import sys

from accounts import measure
from sampled import burn_until_sampled
from support import burn, helpers

import inprof

for call in sys.argv[2:]:
    assert helpers.forbid(call.encode()) == 0
inprof.start("out.inprof", timer=sys.argv[1], rate=1000)
burn_until_sampled()
inprof.snapshot()

for descriptor in range(256):
    os.closerange(descriptor, descriptor + 1)
os.mkdir("own")
own = [os.open(f"own/{n}", os.O_RDWR | os.O_CREAT) for n in range(32)]


def work():
    burn(0.1)
    inprof.snapshot()
    burn(0.1)


with inprof.tag(phase="after"):
    span = measure(work)
inprof.stop()

intact = [os.path.samestat(os.fstat(n), os.stat(f"own/{n}")) for n in own]
with open("result.json", "w") as result:
    json.dump({**span, "intact": all(intact)}, result)
