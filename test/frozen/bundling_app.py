"""Starts inprof at the top, if it is given an output, as each of its children does again."""

import multiprocessing
import os

import app

import inprof

if output := os.environ.get("OWN_OUTPUT"):
    inprof.start(output, rate=1000)


@inprof.tag(job="resize")
def job():
    app.leaf(0.1)


if __name__ == "__main__":
    multiprocessing.freeze_support()
    job()
    for method in "spawn", "forkserver":
        child = multiprocessing.get_context(method).Process(target=job)
        child.start()
        child.join()
