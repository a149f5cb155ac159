"""Samples a loop that the JIT runs, with a call within its trace, and code that it does not run."""

import _opcode
import collections
import sys
import time

import inprof


def make_callee(k):
    def callee(x):
        return x * k * x * k * x * k * x * k * x * k * x * k * x * k * x * k * x * k * x * k

    return callee


def loop(turns, callee):
    for _ in range(turns):
        light = abs(0.5)
        x = light + 0.25
        x = x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x
        callee(x)


def interpreted():
    sum(range(300_000))


def is_compiled(code):
    for offset in range(0, len(code.co_code), 2):
        try:
            return bool(_opcode.get_executor(code, offset))
        except ValueError:
            pass
    return False


def line_in(function, offset):
    return function.__name__, function.__code__.co_firstlineno + offset


def sample(function, *arguments, wanted):
    """Counts the stacks from that function on. It is called from C, as no trace is."""
    stacks = collections.Counter()
    deadline = time.monotonic() + 60
    while stacks.total() < wanted:
        assert time.monotonic() < deadline, "too few samples are being taken"
        with inprof.run(rate=5000, native=sys.argv[1] == "True") as profile:
            list(map(function, *([argument] for argument in arguments)))
        for each in profile.samples():
            assert not any(frame.name == "(jit)" for frame in each.stack), each.stack
            own = [(f.name.split(".")[-1], f.line) for f in each.stack if f.file == __file__]
            if own[2:]:
                stacks[tuple(own[2:])] += 1
    return stacks


# The JIT leaves alone what is traced, as the first start may be under a debugger or for coverage.
sys.settrace(lambda *_: None)
with inprof.run():
    sys.settrace(None)

callee = make_callee(0.5)
loop(20_000, callee)
assert is_compiled(loop.__code__), "the JIT is not on"

stacks = sample(loop, 50_000, callee, wanted=150)
# The JIT last notes an instruction at the call of abs, so that line would get the arithmetic.
assert stacks[(line_in(loop, 2),)] < stacks.total() / 10, stacks
assert stacks[(("loop", 0),)] > stacks.total() / 5, stacks
calls = [stack for stack in stacks.elements() if len(stack) > 1]
assert len(calls) > stacks.total() / 10, stacks
assert {stack[0] for stack in calls} == {line_in(loop, 5)}, stacks

stacks = sample(lambda _: interpreted(), None, wanted=20)
assert stacks.most_common(1)[0][0][-1] == line_in(interpreted, 1), stacks
