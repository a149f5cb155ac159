"""Forks ROUNDS times WORKERS workers that each take SAMPLES. It prints how many they took, and ends
when its input does. Workers leave by `exit` or `kill`, or `stay`. Under `start` they stay too, and
each calls start for itself."""

import contextlib
import os
import signal
import sys

from sampled import burn_until_sampled

import inprof

rounds, workers, samples = map(int, sys.argv[1:4])
ending = sys.argv[4]
reader, writer = os.pipe()


def work():
    if ending == "start":
        inprof.start()
    for step in range(samples):
        with inprof.tag(padding=f"{step:01000}"):
            burn_until_sampled(1)
    stats = inprof.stats()
    os.write(writer, b"%d\n" % (stats["samples"] + stats["lost"]["max_size"]))
    if ending == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if ending != "exit":
        sys.stdin.read()
    os._exit(0)


if ending != "start":
    inprof.start()
total = 0
with open(reader) as counts:
    for _ in range(rounds):
        children = [os.fork() or work() for _ in range(workers)]
        total += sum(int(counts.readline()) for _ in children)
        for child in children if ending in ("exit", "kill") else ():
            os.waitpid(child, 0)
print(total, flush=True)
sys.stdin.read()
with contextlib.suppress(ChildProcessError):
    while os.wait():
        pass
