"""Measures what carrying tags adds to a pool's job, beside the same pool without inprof's hooks."""

import importlib.machinery
import importlib.util
import multiprocessing
import os
import platform
import sys
import threading
import time
from collections.abc import Callable
from concurrent import futures
from typing import Any

import inprof
from measuring import heading, row

JOBS = 500
ROUNDS = 31


def unhooked(name: str) -> Any:
    """A second copy of a module, which no finder of inprof's has seen."""
    package = importlib.import_module(name.rpartition(".")[0])
    found: Any = importlib.machinery.PathFinder.find_spec(name, package.__path__)
    spec: Any = importlib.util.spec_from_file_location(f"{name}_unhooked", found.origin)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def submit_cost(pool: futures.Executor, hold: Callable[[], object], gate: Any) -> float:
    """The submitter's CPU time, while the one worker is held up."""
    pool.submit(hold)
    start = time.thread_time_ns()
    jobs = [pool.submit(int) for _ in range(JOBS)]
    spent = time.thread_time_ns() - start
    gate.release()
    jobs[-1].result()
    return spent / JOBS / 1000


def whole_cost(pool: futures.Executor, is_apart: bool) -> float:
    """The CPU time of every thread, and of the worker, from the submit to the result."""

    def clock() -> int:
        worker = pool.submit(time.process_time_ns).result() if is_apart else 0
        return worker + time.process_time_ns()

    start = clock()
    for job in [pool.submit(int) for _ in range(JOBS)]:
        job.result()
    return (clock() - start) / JOBS / 1000


def wait_in_process() -> None:
    process_gate.acquire()


def compare(
    what: str, pools: list[futures.Executor], hold: Callable[[], object], gate: Any
) -> None:
    ours, floor = pools
    with ours, floor, inprof.run(), inprof.tag(route="/cart", tenant="large"):
        pairs = [
            (submit_cost(ours, hold, gate), submit_cost(floor, hold, gate)) for _ in range(ROUNDS)
        ]
        row(f"`submit` to {what}", pairs, "µs", "+5 µs", is_ratio=False)
        is_apart = gate is process_gate
        pairs = [(whole_cost(ours, is_apart), whole_cost(floor, is_apart)) for _ in range(ROUNDS)]
        row(f"a whole job in {what}, on all its threads", pairs, "µs", "", is_ratio=False)


fork = multiprocessing.get_context("fork")
process_gate = fork.Semaphore(0)


def main() -> None:
    print(f"Python {platform.python_version()}{sys.abiflags}, {os.cpu_count()} cores\n")
    heading("", "carrying tags", "without", "result", "target")
    gate = threading.Semaphore(0)
    modules = futures, unhooked("concurrent.futures.thread")
    compare("a thread pool", [each.ThreadPoolExecutor(1) for each in modules], gate.acquire, gate)
    modules = futures, unhooked("concurrent.futures.process")
    pools = [each.ProcessPoolExecutor(1, fork) for each in modules]
    compare("a process pool", pools, wait_in_process, process_gate)


if __name__ == "__main__":
    main()
