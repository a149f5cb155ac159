"""tag and tag_process as decorators. A wrapper is of the same kind as the function it wraps."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ._native import Turns, tag, tag_process

Function = Callable[..., Any]
Tags = tag | tag_process


class Block(Protocol):
    """Gives the context managers of one call."""

    def whole(self) -> AbstractContextManager[object]:
        """Give one for the whole of a coroutine."""

    def turns(self) -> Turns:
        """Give one for each step of a generator."""


class _TagBlock:
    def __init__(self, tags: Tags) -> None:
        self._tags = tags

    def whole(self) -> AbstractContextManager[object]:
        # An abandoned call is collected in any context, perhaps inside another call of this
        # function, whose tags it must not take out. So each has a block of its own.
        return self._tags._copy()

    def turns(self) -> Turns:
        return Turns(self._tags)


def _wrap_plain(tags: Tags, function: Function) -> Function:
    def tagged(*args: object, **kwargs: object) -> object:
        with tags:
            return function(*args, **kwargs)

    return tagged


def _wrap_coroutine(block: Block, function: Function) -> Function:
    async def tagged(*args: object, **kwargs: object) -> object:
        with block.whole():
            return await function(*args, **kwargs)

    return tagged


def _wrap_generator(block: Block, function: Function) -> Function:
    def tagged(*args: object, **kwargs: object) -> Generator[object, object, object]:
        generator, turns = function(*args, **kwargs), block.turns()
        step, given = generator.send, None
        while True:
            try:
                with turns:
                    values = [step(given)]  # Popped, so that this frame does not keep it.
            except StopIteration as stop:
                return stop.value
            finally:
                given = None  # An exception would otherwise keep this frame alive.
            try:
                step, given = generator.send, (yield values.pop())
            except BaseException as error:  # it is passed on, GeneratorExit too
                step, given = generator.throw, error

    flags = getattr(getattr(function, "__code__", None), "co_flags", 0)
    return types.coroutine(tagged) if flags & inspect.CO_ITERABLE_COROUTINE else tagged


def _begin_unseen(generator: AsyncGenerator[object, object]) -> Awaitable[object]:
    """Make the first step, and keep the event loop from learning of the generator.

    The loop would close it at the same time as its wrapper does, which is an error.
    """
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _generator: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrap_async_generator(block: Block, function: Function) -> Function:
    async def tagged(*args: object, **kwargs: object) -> AsyncGenerator[object, object]:
        generator, turns = function(*args, **kwargs), block.turns()
        step = _begin_unseen(generator)
        while True:
            try:
                with turns:
                    values = [await step]
            except StopAsyncIteration:
                return
            finally:
                del step
            try:
                step = generator.asend((yield values.pop()))
            except BaseException as error:
                step = generator.athrow(error)

    return tagged


def wrapper_for(function: Function) -> Callable[[Block, Function], Function] | None:
    """Give what wraps a function whose body runs after its call, and for any other, None."""
    bodies = function, type(function).__call__  # The second is for objects, such as an ASGI app.
    if any(map(inspect.isasyncgenfunction, bodies)):
        return _wrap_async_generator
    if any(map(inspect.isgeneratorfunction, bodies)):
        return _wrap_generator
    if any(map(inspect.iscoroutinefunction, bodies)):
        return _wrap_coroutine
    return None


def decorate(tags: Tags, function: object) -> object:
    """Wrap `function` so that it runs under `tags`."""
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(tags, function.__func__))  # type: ignore[arg-type]
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"inprof.{type(tags).__name__} decorates functions, not {function!r}")
    wrap = wrapper_for(function)
    wrapper = wrap(_TagBlock(tags), function) if wrap else _wrap_plain(tags, function)
    return functools.wraps(function)(wrapper)
