"""Runs its arguments as a command while its effective user is nobody, and again as root."""

import os
import subprocess
import sys

import inprof.auto  # noqa: F401

for change in os.seteuid, os.setegid:
    for number in 65534, 0:
        change(number)
        subprocess.run(sys.argv[1:], check=True)
