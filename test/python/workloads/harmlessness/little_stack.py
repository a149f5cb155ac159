"""Makes each heavy call with little stack left, and prints the names of those that went wrong.

little_stack.py small|deep

`small` is the smallest thread that Python allows. `deep` is at the limit of recursion, from where a
call is tried again one frame higher for as long as it raises RecursionError.
"""

import json
import os
import sys
import threading

import inprof


def state():
    return inprof.running(), dict(os.environ)


def on_small_thread(call):
    results = []
    thread = threading.Thread(target=lambda: results.append(call()))
    thread.start()
    thread.join()
    return results[0]


def at_the_limit(call, running=None):
    running = inprof.running() if running is None else running
    try:
        return at_the_limit(call, running)
    except RecursionError:
        if inprof.running() != running:
            changed.append(call)
        return call()


def in_child(end):
    def call():
        if os.getpid() == parent and (pid := os.fork()):
            return pid
        return end()

    parent = os.getpid()
    return os.waitpid(cramped(call), 0)[1] == 0


def run():
    with inprof.run("run.html") as profile:
        pass
    return profile


def use_smallest_stack():
    for size in range(32 << 10, 1 << 20, 4 << 10):
        try:
            return threading.stack_size(size)
        except ValueError:
            pass


use_smallest_stack()
cramped = on_small_thread if sys.argv[1] == "small" else at_the_limit
changed, before = [], state()
cramped(lambda: inprof.start("out.inprof", native=True, rate=1000))
while inprof.stats()["samples"] == 0:
    sum(range(1000))
results = {
    "snapshot": cramped(inprof.snapshot).stats["samples"],
    "stats": cramped(inprof.stats)["samples"],
    "slice": cramped(run).stats,
    "fork": in_child(lambda: os._exit(not inprof.running())),
    "exec": in_child(lambda: os.execv("/bin/true", ["true"])),
    "stop": cramped(inprof.stop).stats["samples"],
    "run": cramped(run).stats,
    "load": (profile := cramped(lambda: inprof.load("out.inprof"))).stats["samples"],
    "report": cramped(lambda: profile.report(tree=True) + profile.annotate()),
    "filter": cramped(lambda: profile.filter(depth=3)),
    "samples": cramped(lambda: list(profile.samples())),
    "diff": cramped(lambda: profile.diff(profile, "diff.html")),
    "save": [cramped(lambda end=end: profile.save(f"saved.{end}")) for end in ("html", "pb.gz")],
    "unchanged": not changed and state() == before,
}
print(json.dumps([name for name, result in results.items() if not result]), flush=True)
inprof.start("exit.html", subprocesses=False)
cramped(lambda: os._exit(0))
