"""Knows nothing of inprof. It works at once, then on a thread and in children, and fails."""

import multiprocessing
import os
import sys
import threading
import time

BEGAN = time.time()


def leaf(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(100_000))  # the hot line


def at_once():
    leaf(0.05)


def on_thread():
    leaf(0.1)


def in_child():
    leaf(0.1)


def main():
    at_once()
    thread = threading.Thread(target=on_thread, name="helper")
    thread.start()
    thread.join()
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=in_child)
        child.start()
        child.join()
    with open("began", "w") as file:
        file.write(f"{BEGAN} {os.getpid()}")
    print("out:", sys.argv[1:], sys.stdin.read())
    print("err", file=sys.stderr)
    sys.exit(3)


if __name__ == "__main__":
    multiprocessing.freeze_support()
    main()
