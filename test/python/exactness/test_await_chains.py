"""A suspended task's wait reaches the end of its chain, or a frame that says why it does not."""

import asyncio
import contextlib
import socket
import sys

import pytest
import uvloop

import inprof

pytestmark = pytest.mark.exact


async def fetch(gate):
    await gate


async def pages(gate):
    yield await fetch(gate)


async def closing(gate):
    try:
        yield
    finally:
        await fetch(gate)


class Pages:
    def __init__(self, gate):
        self.gate = gate

    async def __anext__(self):
        await fetch(self.gate)


class Proxy:
    """It passes its steps on, as the wrappers of tracers and HTTP clients do."""

    def __init__(self, inner, *others):
        self.inner = inner
        vars(self).update({f"other{i}": other for i, other in enumerate(others)})

    def __await__(self):
        return self

    def __iter__(self):
        return self

    def __next__(self):
        return self.send(None)

    def send(self, value):
        return self.inner.send(value)


class Opaque(Proxy):
    def __init__(self, inner, *others):
        super().__init__([inner], *others)

    def send(self, value):
        return self.inner[0].send(value)


async def with_default(gate):
    await anext(pages(gate), None)


async def with_default_of_a_class(gate):
    await anext(Pages(gate), None)


async def thrown_into(gate):
    await anext(generator := closing(gate))
    with contextlib.suppress(KeyError):
        await generator.athrow(KeyError())


async def closed(gate):
    await anext(generator := closing(gate))
    await generator.aclose()


async def through_proxies(gate):
    await Proxy(Proxy(fetch(gate).__await__()))


async def through_a_proxy_of_a_future(gate):
    await Proxy(gate.__await__())


async def through_the_opaque(gate):
    await Opaque(fetch(gate))


async def with_two_candidates(gate):
    next(other := (turn for turn in range(2)))
    await Proxy(fetch(gate), other)


async def holding_its_own_task(gate):
    await Opaque(fetch(gate), asyncio.current_task().get_coro())


async def holding_what_has_ended(gate):
    await Proxy(ended := asyncio.sleep(0).__await__())
    await Opaque(fetch(gate), ended)


async def holding_a_step_that_has_ended(gate):
    await (step := anext(generator := closing(gate)))
    await Opaque(fetch(gate), step)
    await generator.aclose()


CHAINS = {
    with_default: ["pages", "fetch"],
    with_default_of_a_class: ["__anext__", "fetch"],
    thrown_into: ["closing", "fetch"],
    closed: ["closing", "fetch"],
    through_proxies: ["fetch"],
    through_a_proxy_of_a_future: [],
    through_the_opaque: ["(await not followed: Opaque)"],
    with_two_candidates: ["(await not followed: Proxy)"],
    holding_its_own_task: ["(await not followed: Opaque)"],
    holding_what_has_ended: ["(await not followed: Opaque)"],
    holding_a_step_that_has_ended: ["(await not followed: Opaque)"],
}


def waits(profile, case):
    return [s.stack for s in profile.samples() if s.values["await"] and s.tags["case"] == case]


async def hold_until_recorded(cases, release):
    """Gives the last stack of each case's task."""
    gate = asyncio.get_running_loop().create_future()
    tasks = []
    for case in cases:
        with inprof.tag(case=case.__name__):
            tasks.append(asyncio.create_task(case(gate)))
    stacks = []
    async with asyncio.timeout(60):
        while not stacks or not all(stacks):
            await asyncio.sleep(0.005)
            assert not any(task.done() for task in tasks), tasks
            profile = inprof.snapshot()
            stacks = [waits(profile, case.__name__) for case in cases]
    gate.set_result(None)
    release()
    await asyncio.gather(*tasks)
    return [each[-1] for each in stacks]


def record(cases, loop_factory, release=lambda: None):
    with inprof.run(mode="wall", rate=1000), asyncio.Runner(loop_factory=loop_factory) as runner:
        return runner.run(hold_until_recorded(cases, release))


def eager_loop():
    loop = asyncio.new_event_loop()
    loop.set_task_factory(asyncio.eager_task_factory)
    return loop


LOOPS = [asyncio.new_event_loop, uvloop.new_event_loop] + [eager_loop] * (
    sys.version_info >= (3, 12)
)


@pytest.mark.parametrize("loop_factory", LOOPS)
def test_each_kind_of_awaitable_is_followed_or_named(loop_factory):
    found = [
        [frame.name.rpartition(".")[2] for frame in stack] for stack in record(CHAINS, loop_factory)
    ]
    assert found == [[case.__name__, *rest] for case, rest in CHAINS.items()]


def test_a_coroutine_of_cythons_has_a_frame():
    ours, theirs = socket.socketpair()

    async def receive(_):
        ours.setblocking(False)
        await asyncio.get_running_loop().sock_recv(ours, 1)

    with ours, theirs:
        (stack,) = record([receive], uvloop.new_event_loop, lambda: theirs.send(b"x"))
    assert (stack[-1].name, stack[-1].line) == ("uvloop.loop.Loop.sock_recv", 0)
    assert stack[-1].file.endswith("loop.pyx")
