"""[OUTPUT]: starts, and ends in another directory."""

import os
import sys

import inprof

inprof.start(*sys.argv[1:])
os.chdir("elsewhere")
