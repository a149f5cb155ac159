"""Two tenants share a pool of each kind that is named, and hand it work in each of its ways.

Usage: pools.py SAMPLES KIND...  A kind may end in :METHOD, a start method. Each job takes that many
samples, at least. It prints, for each kind, the tags that each job saw and those of its samples.
"""

import asyncio
import collections
import concurrent.futures
import contextlib
import importlib
import json
import multiprocessing
import os
import sys
import time

import inprof


def burn(samples):
    """Gives the tags, and the CPU time that it took."""
    began = time.thread_time_ns()
    wanted, deadline = inprof.stats()["samples"] + samples, time.monotonic() + 60
    while inprof.stats()["samples"] < wanted:
        assert time.monotonic() < deadline, "no samples are being taken"
        sum(range(5000))
    return inprof.current_tags(), time.thread_time_ns() - began


def job_of_ann(samples):
    return burn(samples)


def job_of_bob(samples):
    return burn(samples)


def job_of_nobody(samples):
    return burn(samples)


def executor_ways(pool):
    async def on_loop(job, size):
        return [await asyncio.get_running_loop().run_in_executor(pool, job, size)]

    return [
        lambda job, size: [pool.submit(job, size).result()],
        lambda job, size: list(pool.map(job, [size, 0, 0], chunksize=2)),
        lambda job, size: asyncio.run(on_loop(job, size)),
    ]


def pool_ways(pool):
    return [
        lambda job, size: [pool.apply(job, [size])],
        lambda job, size: [pool.apply_async(func=job, args=[0]).get()],
        lambda job, size: pool.map(job, [size, 0]),
        lambda job, size: pool.starmap_async(job, [[0], [0]]).get(),
        lambda job, size: list(pool.imap(job, iter([size, 0]))),
        lambda job, size: list(pool.imap_unordered(job, [0, 0, 0], chunksize=2)),
    ]


def nested(job, size):
    from joblib import Parallel, delayed

    return Parallel(2, backend="threading")(delayed(job)(each) for each in (size, 0))[0]


@contextlib.contextmanager
def joblib_ways(backend):
    from joblib import Parallel, delayed

    def calls(job, size):  # Those after the first few are submitted by the pool's own thread.
        return (delayed(job)(each) for each in [0] * 8 + [size])

    options = {"n_jobs": 2, "backend": backend, "batch_size": 1}
    lazy = {} if backend == "multiprocessing" else {"return_as": "generator"}
    with Parallel(**options) as kept:
        yield [
            lambda job, size: kept(calls(job, size)),
            lambda job, size: kept([delayed(nested)(job, size)]),
            lambda job, size: list(Parallel(**options, **lazy)(calls(job, size))),
        ]


def awaiting(hand_over):
    async def wait(job, size):
        return [await hand_over(job, size)]

    return [lambda job, size: asyncio.run(wait(job, size))]


@contextlib.contextmanager
def ways_of(kind, method):
    context = multiprocessing.get_context(method or None)
    match kind:
        case "threads":
            with concurrent.futures.ThreadPoolExecutor(2) as pool:
                yield executor_ways(pool)
        case "processes":
            with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
                yield executor_ways(pool)
        case "recycled_processes":
            with concurrent.futures.ProcessPoolExecutor(1, context, max_tasks_per_child=2) as pool:
                yield executor_ways(pool)[:1]
        case "Pool" | "recycled_Pool":
            with context.Pool(1, maxtasksperchild=None if kind == "Pool" else 8) as pool:
                yield pool_ways(pool)
        case "ThreadPool":
            with importlib.import_module("multiprocessing.pool").ThreadPool(2) as pool:
                yield pool_ways(pool)
        case "to_thread":
            yield awaiting(asyncio.to_thread)
        case "joblib_loky" | "joblib_threading" | "joblib_multiprocessing":
            with joblib_ways(kind.removeprefix("joblib_")) as ways:
                yield ways
        case "loky":
            yield executor_ways(importlib.import_module(kind).get_reusable_executor(1))
        case "billiard" | "multiprocess":
            pool = importlib.import_module(kind).Pool(1)
            yield pool_ways(pool)[: 4 if kind == "billiard" else None]
            pool.terminate()
        case "pebble_ProcessPool" | "pebble_ThreadPool":
            make = getattr(importlib.import_module("pebble"), kind.removeprefix("pebble_"))
            with make(1) as pool:
                yield [
                    lambda job, size: [pool.schedule(job, [size]).result()],
                    lambda job, size: list(pool.map(job, [size, 0]).result()),
                ]
        case "gevent":
            pool = importlib.import_module("gevent.threadpool").ThreadPool(2)
            yield [*pool_ways(pool)[:3], pool_ways(pool)[4]]
            pool.kill()
        case "anyio":
            yield awaiting(importlib.import_module("anyio.to_thread").run_sync)
        case "asgiref":
            wrap = importlib.import_module("asgiref.sync").sync_to_async
            yield awaiting(lambda job, size: wrap(job)(size))


def is_nested(sample):
    """Whether it is of a pool that a job of joblib's has made."""
    return sample.thread_id != sample.pid or any("Batched" in frame.name for frame in sample.stack)


def owner_of(sample):
    """Gives whose job it is of, or "worker" if a worker is starting or waiting for a job."""
    for frame in sample.stack:
        if ".job_of_" in frame.name:
            return frame.name.partition(".job_of_")[2]
    last = sample.stack[-1].name
    is_between = sample.pid != os.getpid() and last.startswith("multiprocessing.")
    is_calling = last.startswith("multiprocessing.pool.")  # The job's tags are set just before.
    return "worker" if is_between and not is_calling and not is_nested(sample) else "other"


def share(kind, size):
    seen, spent = collections.defaultdict(list), collections.Counter()
    with inprof.run(rate=1000) as profile, contextlib.ExitStack() as stack:
        with inprof.tag(tenant="founder", first="yes"):
            ways = stack.enter_context(ways_of(*kind.partition(":")[::2]))
            ways[0](burn, 0)
        for way in ways:
            for name in "ann", "bob", "nobody":
                with inprof.tag(tenant=name) if name != "nobody" else contextlib.nullcontext():
                    for tags, cpu in way(globals()[f"job_of_{name}"], size):
                        spent[name] += cpu
                        if tags not in seen[name]:
                            seen[name].append(tags)
    sampled = collections.defaultdict(collections.Counter)
    for sample in profile.samples():
        sampled[owner_of(sample)][sample.tags.get("tenant", "nobody")] += sample.values["cpu"]
    return {"seen": seen, "spent": spent, "sampled": sampled, "missed": profile.stats["missed"]}


if __name__ == "__main__":
    print(json.dumps({kind: share(kind, int(sys.argv[1])) for kind in sys.argv[2:]}))
