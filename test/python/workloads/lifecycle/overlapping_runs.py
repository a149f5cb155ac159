"""Two threads each run a block, and the first to begin is the first to end."""

import threading

from support import burn_until_sampled

import inprof


def work(step):
    with inprof.tag(step=step):
        burn_until_sampled()


def second():
    with inprof.run("second.inprof"):
        has_begun.set()
        first_has_ended.wait()
        work("late")


has_begun, first_has_ended = threading.Event(), threading.Event()
thread = threading.Thread(target=second)
with inprof.run("first.inprof", rate=1000):
    work("early")
    thread.start()
    has_begun.wait()
    work("both")
first_has_ended.set()
thread.join()
assert not inprof.running()
