"""Prints how many are missed of three children that are older than start.

The arguments are the option `subprocesses` and their command. Two work, and one of those ends.
"""

import subprocess
import sys

import inprof

children = [
    subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    for _ in range(3)
]
for child in children:
    child.stdout.readline()
inprof.start(subprocesses=sys.argv[1] == "true")
for child in children[:2]:
    child.stdin.write(b"work\n")
    child.stdout.readline()
early = inprof.snapshot().stats["missed"]
children[1].communicate()
print(early, inprof.stop().stats["missed"])
