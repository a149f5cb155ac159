"""TAKER before|TIMER: takes SIGPROF before start, or under that timer. Prints what came of it."""

import json
import signal
import sys

from sampled import burn_until_sampled
from support import burn, helpers

import inprof

calls = []
refusal = None
take = {
    "handler": lambda: signal.signal(signal.SIGPROF, lambda *_: calls.append(1)),
    "c": helpers.take_sigprof_from_c,
    "default": lambda: signal.signal(signal.SIGPROF, signal.SIG_DFL),
}[sys.argv[1]]

if sys.argv[2] == "before":
    take()
    try:
        inprof.start()
    except inprof.Error as error:
        refusal = str(error)
    inprof.start(signal=signal.SIGUSR2, rate=1000)
    burn_until_sampled()
else:
    inprof.start(timer=sys.argv[2], rate=5000)
    burn_until_sampled()
    take()
    for _ in range(500):
        burn(0.02)
        if not inprof.running():
            break
result = {"refusal": refusal, "calls": len(calls), "running": inprof.running()}
print(json.dumps(result | {"stats": inprof.stop().stats}))
