"""Samples into out.inprof, and ends in the way that is named."""

import os
import signal
import sys
import threading

from support import burn_until_sampled

import inprof


def interrupt():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.raise_signal(signal.SIGINT)


way = sys.argv[1]
if way in ("block", "interrupted_block"):
    with inprof.run("out.inprof", rate=1000):
        burn_until_sampled()
        if way != "block":
            interrupt()
    sys.exit()

inprof.start("out.inprof" if way != "slice" else "whole.inprof", rate=1000)
burn_until_sampled()
if way == "slice":
    with inprof.run("out.inprof"):
        burn_until_sampled()
elif way == "stop":
    inprof.stop()
elif way == "stop_elsewhere":
    threading.Thread(target=inprof.stop).start()
elif way == "trap":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.raise_signal(signal.SIGTERM)
elif way == "interrupt":
    interrupt()
elif way == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
elif way == "exec":
    os.execv(sys.executable, [sys.executable, "-c", "pass"])
