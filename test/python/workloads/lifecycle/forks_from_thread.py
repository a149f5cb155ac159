"""A thread forks, and its child ends by that thread's return. It prints the child's status."""

import os
import threading

from support import burn_until_sampled

import inprof


def fork():
    if child := os.fork():
        print(os.waitpid(child, 0)[1])
    else:
        with inprof.tag(who="child"):
            burn_until_sampled(20)


inprof.start("out.inprof", rate=1000)
thread = threading.Thread(target=fork)
thread.start()
thread.join()
