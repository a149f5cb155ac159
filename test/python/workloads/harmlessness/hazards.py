"""SCENARIO [ARGUMENT...]: runs one of these, with the environment's options. Prints JSON."""

import contextlib
import ctypes
import faulthandler
import gc
import importlib
import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

from accounts import measure, settle
from sampled import burn_until_sampled
from support import burn, helpers

import inprof


def on_threads(count, work):
    threads = [threading.Thread(target=work, args=(number,)) for number in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def measure_on_nested_threads(count, seconds):
    """They work one at a time, and none ends before the last has worked."""
    spans = []

    def work(may_begin):
        may_begin.wait()
        spans.append(measure(lambda: helpers.burn_in_user_code(int(seconds * 1e6))))
        if len(spans) < count:
            add_thread()

    def add_thread():
        may_begin = threading.Event()
        thread = threading.Thread(target=work, args=[may_begin])
        thread.start()
        may_begin.set()
        thread.join()

    settle()
    add_thread()
    return {key: sum(span[key] for span in spans) for key in spans[0]}


def samples():
    return inprof.stats()["samples"]


def keep_busy():
    def work():
        while True:
            with inprof.tag(role="busy"):
                helpers.burn_in_user_code(200)
                burn(0.0001)

    sys.setswitchinterval(0.0002)
    for _ in range(2):
        threading.Thread(target=work, daemon=True).start()


def holdings():
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    maps = Path("/proc/self/maps").read_text().count("\n")
    return {"maps": maps, "descriptors": len(os.listdir("/proc/self/fd")), "memory": resident}


def starts_and_stops(rounds):
    keep_busy()
    taken, before = 0, None
    for turn in range(int(rounds)):
        before = holdings() if turn == 100 else before
        inprof.start(timer=("auto", "thread", "itimer")[turn % 3], mode=("cpu", "wall")[turn % 2])
        if turn % 50 == 0:
            burn_until_sampled(1)
        taken += inprof.stop().stats["samples"]
    return {"samples": taken, "before": before, "after": holdings()}


def churn(*patched):
    if patched:
        importlib.import_module("gevent.monkey").patch_all()

    def odd():
        helpers.burn_in_user_code(200)

    def even():
        helpers.burn_in_user_code(200)

    def work(number):
        if number % 2:
            inprof.tag(kind="odd").open()  # and never closed
        (odd if number % 2 else even)()

    inprof.start()
    seen = []
    for _ in range(3):
        for _ in range(100):
            on_threads(8, work)
        seen.append(holdings())
    return {"before": seen[0], "after": seen[-1]}


def subinterpreters():
    import _testcapi

    inprof.start()
    code = "import time\nend = time.thread_time() + 0.12\n"
    code += "while time.thread_time() < end: sum(range(200_000))"
    imports = "try:\n import inprof\nexcept ImportError:\n pass\n"
    statuses = [_testcapi.run_in_subinterp(code), _testcapi.run_in_subinterp(imports + code)]
    on_threads(2, lambda _: statuses.append(_testcapi.run_in_subinterp(code)))
    with inprof.tag(after="yes"):
        burn_until_sampled()
    return {"statuses": statuses}


def starts_in_a_subinterpreter():
    import _testcapi

    code = "import inprof\ninprof.start()\n"
    code += "while inprof.stats()['cpu'] < 0.06 or not inprof.stats()['samples']: sum(range(20000))"
    began = time.process_time()
    status = _testcapi.run_in_subinterp(code)
    inside = time.process_time() - began
    burn(0.1)
    first = inprof.stop()
    inprof.start()

    @inprof.tag(after="yes")
    def work():
        for _ in range(3):  # In wall mode, looks at the main thread count as samples too.
            settle()

    later = threading.Thread(target=work, name="later")
    later.start()
    later.join()
    return {"status": status, "inside": inside, "first": first and first.stats["cpu"]}


def keep_at(step):
    """For 101 samples and 60 ms of sampled work: in wall mode, a wait gives samples too."""
    results, wanted, shown = [], samples() + 101, inprof.stats()["cpu"] + 0.06
    while samples() < wanted or inprof.stats()["cpu"] < shown:
        results.append(step())
    return results


def small_stacks():
    inprof.start()
    for size in (32 << 10, 64 << 10, 128 << 10, 256 << 10):
        with contextlib.suppress(ValueError):
            threading.stack_size(size)
            break
    on_threads(2, lambda _: keep_at(lambda: burn(0.005)))
    helpers.begin_burning_on_smallest_stack()
    inprof.snapshot()  # It has the new thread found.
    keep_at(lambda: time.sleep(0.02))
    helpers.end_burning_on_smallest_stack()
    return {"overflow": sum(keep_at(lambda: helpers.burn_on_smallest_alternate_stack(20_000)))}


def give_up_root():
    """The limits do not apply to it. Each process becomes a user of its own, as some are shared."""
    if os.geteuid() == 0:
        os.setgid(100_000 + os.getpid())
        os.setuid(100_000 + os.getpid())


def limited(name, most):
    give_up_root()
    inprof.start()
    limit = getattr(resource, f"RLIMIT_{name}")
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (int(most), before[1]))
    span = measure_on_nested_threads(3, 0.1)
    resource.setrlimit(limit, before)
    return span


def starts_limited(name, most):
    limit = getattr(resource, f"RLIMIT_{name}")
    give_up_root()
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (int(most), before[1]))
    try:
        inprof.start()
    except inprof.Error as error:
        return {"refusal": str(error)}
    burn_until_sampled()
    resource.setrlimit(limit, before)
    return {}


def sandboxed(*calls):
    for call in calls:
        assert helpers.forbid(call.encode()) == 0
    inprof.start()
    with inprof.tag(role="sandboxed"):
        burn_until_sampled()
    return measure_on_nested_threads(2, 0.04)


def fresh_threads_allocate():
    def allocate():
        on_threads(20, lambda _: [bytearray(1000) for _ in range(2000)])

    inprof.start()
    for name in ("ssl", "sqlite3", "decimal", "lzma", "bz2", "uuid", "hashlib", "pyexpat"):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
        allocate()
    while samples() <= 100:
        allocate()
    return {}


def forks_amid_allocations(forks):
    def fork_once():
        on_threads(4, lambda _: [bytearray(1 << size) for size in range(20)])
        if (pid := os.fork()) == 0:
            burn(0.005)
            os._exit(7)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    warnings.simplefilter("ignore", DeprecationWarning)  # of a fork with threads
    keep_busy()
    inprof.start()
    return {"statuses": [fork_once() for _ in range(int(forks))]}


def crashes(order):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for step in (faulthandler.enable, inprof.start)[:: 1 if order == "before" else -1]:
        step()
    burn_until_sampled(10)
    ctypes.string_at(8)


def large_forks():
    ballast = bytearray(1 << 30)
    ballast[::4096] = bytes(len(ballast) // 4096)
    inprof.start()
    for _ in range(3):
        if (pid := os.fork()) == 0:
            os._exit(0)
        os.waitpid(pid, 0)
        subprocess.run(["true"], preexec_fn=int, check=True)
        os.system("true")
    return {}


def count_of_caller():
    return sum(s.values["samples"] for s in inprof.snapshot().samples() if "caller" in s.tags)


def calls_c(function, argument, wanted):
    keep_busy()
    inprof.start()
    results = []
    while not results or count_of_caller() < int(wanted):
        with inprof.tag(caller="yes"):
            results.append(getattr(helpers, function)(int(argument)))
    return {"results": results}


def blocked():
    alarms = []
    signal.signal(signal.SIGALRM, lambda *_: alarms.append(1))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
    inprof.start()
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    burn(0.3)
    while not alarms or not inprof.stats()["lost"]["signal"]:
        burn(0.01)
    return {"alarms": len(alarms), "is_blocked": signal.SIGPROF in signal.pthread_sigmask(0, [])}


def deep_and_many():
    def descend(depth):
        return descend(depth - 1) if depth else sum(range(100_000))

    def cost():
        began = time.process_time()
        on_threads(200, lambda _: descend(2000))
        return time.process_time() - began

    sys.setrecursionlimit(5000)
    plain = cost()
    inprof.start()
    return {"slowdown": cost() / plain}


def own_thread_mask():
    inprof.start()
    inprof.snapshot()  # It waits for a pass of that thread.
    tasks = [t for t in Path("/proc/self/task").iterdir() if (t / "comm").read_text() == "inprof\n"]
    return {"status": (tasks[0] / "status").read_text()}


def collects_always():
    class Cycle:
        def __init__(self):
            self.me = self

        def __del__(self):
            finalized.append(1)

    finalized = []
    inprof.start()
    gc.set_threshold(1, 1, 1)
    on_threads(4, lambda _: [Cycle() and None for _ in range(5000)])
    gc.collect()
    return {"unfinalized": 20000 - len(finalized)}


began = time.process_time()
result = globals()[sys.argv[1]](*sys.argv[2:])
cpu = time.process_time() - began
inprof.stop()
print(json.dumps({**result, "stats": inprof.stats(), "cpu": cpu}))
