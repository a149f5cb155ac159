"""Interrupts a call of inprof at each of its instructions in turn, and prints what was left wrong.

interrupted.py raise|reenter CALL [STRIDE]

To reenter is to call inprof from the interruption, as a signal's handler may. The call `first` is a
process's first start. With a stride, only one instruction in so many is tried.
"""

import _thread
import contextlib
import ctypes
import dis
import functools
import gc
import itertools
import json
import os
import sys
import warnings

import inprof

action, call = sys.argv[1:3]
stride = int(sys.argv[3]) if sys.argv[3:] else 1
OUTPUT = "out.inprof"
ON_THE_WAY = {"SWAP", "NOP", "LOAD_CONST", "PRECALL", "CALL", "PUSH_EXC_INFO", "WITH_EXCEPT_START"}


class Timeout(Exception):
    pass


class Printed:
    def __str__(self):
        return "printed"


def interrupt():
    if action == "raise":
        raise Timeout
    with contextlib.suppress(inprof.Error):
        inprof.snapshot()
    inprof.stop()
    inprof.start()
    inprof.stop()


@contextlib.contextmanager
def interrupted_at(target):
    """Gives a list, which is not empty once the interruption has come."""
    count, came = itertools.count(), []

    def trace(frame, event, _argument):
        is_own = frame.f_globals is globals() and frame.f_code.co_name != "__str__"
        if is_own or frame.f_globals is vars(contextlib):
            return None
        frame.f_trace_opcodes = True
        is_safe = frame.f_lasti in ways_to_exit(frame.f_code)
        if event in ("call", "opcode") and not is_safe and next(count) == target:
            came.append(f"{frame.f_code.co_qualname}:{frame.f_lineno}")
            interrupt()
        return trace

    sys._getframe().f_trace_opcodes = True  # Without it, 3.12 reports no instructions at all.
    sys.settrace(trace)
    try:
        yield came
    finally:
        sys.settrace(None)


@functools.cache
def ways_to_exit(code):
    """Gives the offsets on the way from a block to its __exit__, where no `with` could survive an
    exception, and where Python therefore runs no handler."""
    offsets, way = set(), []
    for each in dis.get_instructions(code):
        way.append(each)
        names = [step.opname for step in way if step.opname != "PRECALL"]
        is_exit = names[-4:] == ["LOAD_CONST"] * 3 + ["CALL"] or each.opname == "WITH_EXCEPT_START"
        while is_exit and way and way[-1].opname in ON_THE_WAY:
            offsets.add(way.pop().offset)
    return offsets


def run():
    with inprof.run(OUTPUT, mode="wall,alloc"):
        pass


def use_tags():
    for kind in inprof.tag, inprof.tag_process:
        with kind(key=Printed()):
            pass
    plain()
    list(steps())
    list(carried_steps())
    with contextlib.suppress(StopIteration):
        coroutine().send(None)


@inprof.tag(key="plain")
def plain():
    pass


@inprof.tag_process(key="generator")
def steps():
    yield


@inprof.tag(key="coroutine")
async def coroutine():
    pass


with inprof.tag(key="carried"):
    carried_steps = inprof.carry(steps)

CALLS = {
    "first": run,
    "run": run,
    "start": lambda: inprof.start(OUTPUT),
    "stop": inprof.stop,
    "snapshot": inprof.snapshot,
    "tags": use_tags,
}


def state():
    # A child gets the C library's environment, which may differ from os.environ.
    getenv = ctypes.CDLL(None).getenv
    return {
        "running": inprof.running(),
        "environment": (dict(os.environ), getenv(b"_INPROF_TREE")),
        "callbacks": gc.callbacks[:],
        "tags": inprof.current_tags(),
    }


def still_works():
    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(lambda: (run(), done.release()), ())
    return done.acquire(timeout=60) and not inprof.running()


def attempt(target):
    """Gives None if the call has no such instruction, and otherwise the faults."""
    before, is_raised = state(), False
    if call in ("stop", "snapshot"):
        inprof.start(OUTPUT)
    try:
        with interrupted_at(target) as came:
            CALLS[call]()
    except Timeout:
        is_raised = True
    except inprof.Error:
        assert action == "reenter"
    if call == "snapshot" or (call == "start" and not is_raised):
        inprof.stop()
    faults = [name for name, value in state().items() if value != before[name]]
    if came and action == "raise" and not is_raised:
        faults.append("swallowed")
    if call in ("stop", "snapshot") and not os.path.exists(OUTPUT):
        faults.append("unwritten")
    if call == "first" and not still_works():
        faults.append("stuck")
    inprof.stop()
    with contextlib.suppress(FileNotFoundError):
        os.remove(OUTPUT)
    faults += os.listdir()
    return [f"{came[0]}: {fault}" for fault in faults] if came else None


def attempt_in_child(target):
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.write(writing, json.dumps(attempt(target)).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as answer:
        faults = json.load(answer)
    os.waitpid(pid, 0)
    return faults


warnings.filterwarnings("ignore", ".* was never (awaited|entered)")
os.mkdir(f"{action}-{call}")
os.chdir(f"{action}-{call}")
state()
if call != "first":
    run()
found, tried = [], 0
while (more := (attempt_in_child if call == "first" else attempt)(tried * stride)) is not None:
    found, tried = found + more, tried + 1
print(json.dumps({"tried": tried, "faults": found}))
