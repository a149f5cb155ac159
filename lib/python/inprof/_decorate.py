"""tag and tag_process as decorators. A wrapper is of the same kind as the function it wraps."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any

from ._native import tag, tag_process

Function = Callable[..., Any]
Tags = tag | tag_process


class _Turns:
    """Applies a generator's tags, and those of the blocks inside it, only while it runs."""

    def __init__(self, tags: Tags) -> None:
        self._scope = tags.open()
        self.__exit__()

    def __enter__(self) -> None:
        self._scope._resume(self._suspended)

    def __exit__(self, *_exception: object) -> None:
        self._suspended = self._scope._suspend()


def _wrap_plain(tags: Tags, function: Function) -> Function:
    def tagged(*args: object, **kwargs: object) -> object:
        with tags:
            return function(*args, **kwargs)

    return tagged


def _wrap_coroutine(tags: Tags, function: Function) -> Function:
    async def tagged(*args: object, **kwargs: object) -> object:
        # An abandoned call is collected in any context, perhaps inside another call of this
        # function, whose tags it must not take out. So each has a scope of its own.
        scope = tags.open()
        try:
            return await function(*args, **kwargs)
        finally:
            scope.close()

    return tagged


def _wrap_generator(tags: Tags, function: Function) -> Function:
    def tagged(*args: object, **kwargs: object) -> Generator[object, object, object]:
        generator, turns = function(*args, **kwargs), _Turns(tags)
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


def _wrap_async_generator(tags: Tags, function: Function) -> Function:
    async def tagged(*args: object, **kwargs: object) -> AsyncGenerator[object, object]:
        generator, turns = function(*args, **kwargs), _Turns(tags)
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


def wrapper_for(function: Function) -> Callable[[Any, Function], Function] | None:
    """Give what wraps a function whose body runs after its call, and for any other, None.

    Of its tags, that needs only `open`.
    """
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
    wrap = wrapper_for(function) or _wrap_plain
    return functools.wraps(function)(wrap(tags, function))
