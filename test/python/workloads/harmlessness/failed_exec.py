"""TIMER: works under a tag after an exec that fails."""

import os
import sys

from sampled import burn_until_sampled

import inprof

inprof.start("out.inprof", timer=sys.argv[1], rate=1000)
try:
    os.execv("/nowhere", ["nothing"])
except FileNotFoundError:
    with inprof.tag(phase="after"):
        burn_until_sampled()
