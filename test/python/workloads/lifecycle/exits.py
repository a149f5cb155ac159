"""WAY TIMER [OUTPUT]: ends without a call of stop, while daemon threads are busy."""

import os
import resource
import signal
import sys
import threading

from sampled import burn_until_sampled
from support import burn, helpers

import inprof


def stay_busy():
    while True:
        with inprof.tag(role="daemon"):
            burn(0.0005)
            helpers.burn_in_user_code(500)


def exit_from_thread():
    threading.Thread(target=os._exit, args=[6]).start()
    threading.Event().wait()


ways = {
    "end": lambda: None,
    "exit": lambda: sys.exit(3),
    "exception": lambda: 1 / 0,
    "_exit": lambda: os._exit(4),
    "c_exit": lambda: helpers.exit(5),
    "thread_exit": exit_from_thread,
    "sigint": lambda: signal.raise_signal(signal.SIGINT),
    "sigterm": lambda: signal.raise_signal(signal.SIGTERM),
    "abort": os.abort,
}
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGINT, signal.default_int_handler)
inprof.start(*sys.argv[3:], timer=sys.argv[2], rate=5000)
with inprof.tag(role="main"):
    burn_until_sampled()
for _ in range(2):
    threading.Thread(target=stay_busy, daemon=True).start()
ways[sys.argv[1]]()
