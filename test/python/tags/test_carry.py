"""inprof.carry, which takes tags along with a function."""

import asyncio
import contextvars
import copy
import functools
import inspect
import pickle
import threading
import traceback

import pytest

import inprof
from inprof import current_tags, tag

ANN, BOB = {"tenant": "ann"}, {"caller": "bob"}


def carried(function):
    with tag(ANN):
        return inprof.carry(function)


def plain(first, second=2):
    """Has a docstring."""
    return current_tags()


async def coroutine():
    with tag(step="inner"):
        await asyncio.sleep(0)
    return current_tags()


def generator():
    with tag(step="inner"):
        yield current_tags()
        yield current_tags()
    yield current_tags()


async def async_generator():
    for tags in generator():
        await asyncio.sleep(0)
        yield tags


YIELDED = [ANN | {"step": "inner"}] * 2 + [ANN]


def test_a_function_has_the_carried_tags_in_place_of_its_callers():
    function, untagged = carried(plain), inprof.carry(plain)
    with tag(BOB):
        assert [function(1), function(first=1), untagged(1), current_tags()] == [ANN, ANN, {}, BOB]
    assert (function.__name__, function.__doc__) == ("plain", plain.__doc__)
    assert inspect.signature(function) == inspect.signature(plain)


def test_many_threads_call_it_at_once_and_get_no_other_variable():
    other, barrier, seen = contextvars.ContextVar("other"), threading.Barrier(3), []

    def work(name):
        with tag(thread=name):
            barrier.wait()
            seen.append((current_tags(), other.get(None)))

    def wrap():
        other.set("the wrapper's")
        return carried(work)

    target = contextvars.copy_context().run(wrap)
    threads = [threading.Thread(target=target, args=[name]) for name in "abc"]
    for act in threading.Thread.start, threading.Thread.join:
        list(map(act, threads))
    assert sorted(seen, key=str) == [(ANN | {"thread": name}, None) for name in "abc"]


def test_an_error_passes_through_without_a_frame_and_the_callers_tags_return():
    def fail():
        tag(leaked="yes").open()
        raise KeyError

    with tag(BOB):
        with pytest.raises(KeyError) as raised:
            carried(fail)()
        assert current_tags() == BOB
    assert len(traceback.extract_tb(raised.tb)) == 2


def test_a_generator_has_them_only_while_it_runs():
    function = carried(generator)
    assert inspect.isgeneratorfunction(function)
    steps = function()
    for turn, expected in enumerate(YIELDED):
        with tag(turn=turn):
            assert (next(steps), current_tags()) == (expected, {"turn": str(turn)})


def test_coroutines_and_async_generators_have_them():
    function, stream = carried(functools.partial(coroutine)), carried(async_generator)
    assert inspect.iscoroutinefunction(function)
    assert inspect.isasyncgenfunction(stream)

    async def main():
        with tag(BOB):
            assert [*await asyncio.gather(function(), function()), await function()] == [ANN] * 3
            pairs = [(tags, current_tags()) async for tags in stream()]
            assert pairs == [(tags, BOB) for tags in YIELDED]

    asyncio.run(main())


def test_an_abandoned_coroutine_leaves_the_tags_of_whoever_collects_it():
    call = carried(coroutine)()
    contextvars.Context().run(call.send, None)
    with tag(BOB):
        call.close()
        assert current_tags() == BOB


@pytest.mark.parametrize("duplicate", [lambda f: pickle.loads(pickle.dumps(f)), copy.deepcopy])
def test_it_is_pickled_with_its_tags(duplicate):
    copies = [duplicate(carried(function)) for function in (plain, coroutine, generator)]
    with tag(BOB):
        assert [copies[0](1), asyncio.run(copies[1]()), list(copies[2]())] == [ANN, ANN, YIELDED]


def test_one_that_is_thrown_away_is_not_taken_for_a_forgotten_with(recwarn):
    with tag(ANN):
        pickle.loads(pickle.dumps(inprof.carry(plain)))
        inprof.carry(generator)
    assert list(recwarn) == []


def test_methods_and_classes_are_wrapped_and_other_things_refused():
    class Shop:
        method, static = carried(plain), carried(staticmethod(plain))

        def __init__(self):
            self.tags = current_tags()

    assert Shop().method() == Shop().static(1) == carried(Shop)().tags == ANN
    with pytest.raises(TypeError, match="wraps functions, not 5"):
        inprof.carry(5)
