"""COUNT: uses that many tag values. Prints the resident bytes after each quarter of a million."""

import json
import os
import sys

import inprof


def resident():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


inprof.start("out/", rate=1000)
sizes = [resident()]
for first in range(0, int(sys.argv[1]), 250_000):
    for number in range(first, first + 250_000):
        with inprof.tag(request=number):
            pass
    sizes.append(resident())
print(json.dumps(sizes))
