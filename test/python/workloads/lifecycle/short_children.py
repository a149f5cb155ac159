"""Children work a little. Each prints its pid and what it measured, as JSON.

short_children.py process|pool|executor fork|spawn|forkserver COUNT samples|seconds

With `seconds` they work for 50 ms, and give their CPU time. With `samples` they work until they
have been sampled, and give the fewest samples that `work` can have had. Last comes the most.

It starts at the top, with no guard, so each spawned child comes to that line too.
"""

import concurrent.futures
import json
import multiprocessing
import os
import sys
import time

import inprof

inprof.start("out.inprof", rate=1000)


def samples():
    return inprof.stats()["samples"]


def work():
    if sys.argv[4] == "samples":
        start = samples()
        while (taken := samples() - start) < 10:
            sum(range(20_000))
        return taken
    start = time.thread_time()
    while time.thread_time() < start + 0.05:
        for _ in range(5000):
            pass
    return time.thread_time() - start


def job(_=None):
    start = samples()
    measured = work()
    os.write(1, json.dumps([os.getpid(), measured, samples() - start]).encode() + b"\n")


if __name__ == "__main__":
    kind, context, count = sys.argv[1], multiprocessing.get_context(sys.argv[2]), int(sys.argv[3])
    for _ in range(count // 2):
        if kind == "pool":
            with context.Pool(2) as pool:  # It ends them by SIGTERM.
                pool.map(job, range(2))
        elif kind == "executor":
            with concurrent.futures.ProcessPoolExecutor(2, context) as executor:
                list(executor.map(job, range(2)))
        else:
            for child in multiprocessing.active_children():
                child.join()
            for _ in range(2):  # The last two are left for multiprocessing's exit hook.
                context.Process(target=job).start()
