"""inprof.carry. The wrapper is of the same kind as the function that it wraps."""

from __future__ import annotations

import functools
import types
from typing import Any, Self

from . import _decorate, _jobs, _native
from ._decorate import Function


class _CarriedBlock:
    """Its tags take the place of the caller's, where those of a decorator add to them."""

    def __init__(self, held: object) -> None:
        self._tags = _native.list_tags(held)

    def turns(self) -> _native.Turns:
        return _native.Turns(_native.tag(self._tags), replaces=True)

    whole = turns


class Carrier(functools.partial[Any]):
    """Unlike a closure, a partial can be pickled, and `inspect` still sees what kind it is of."""

    __slots__ = "_function", "_held"
    _function: Function
    _held: object

    def __new__(cls, function: Function, held: object) -> Self:
        wrap = _decorate.wrapper_for(function)
        wrapper = wrap(_CarriedBlock(held), function) if wrap else _native.Carried(function, held)
        self = super().__new__(cls, wrapper)
        self._function, self._held = function, held
        is_routine = isinstance(function, (types.FunctionType, types.MethodType))
        functools.update_wrapper(self, function, updated=("__dict__",) if is_routine else ())
        return self

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_bound = instance is not None and isinstance(self._function, types.FunctionType)
        return types.MethodType(self, instance) if is_bound else self

    def __reduce__(self) -> tuple[Function, tuple[object, ...]]:
        return _jobs.reduce(self._function, self._held, is_job=False, with_config=False)

    def __repr__(self) -> str:
        return f"inprof.carry({self._function!r})"


def carry(function: object) -> object:
    """Wrap `function` so that it runs under the tags that are in force here."""
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(carry(function.__func__))  # type: ignore[arg-type]
    if not callable(function):
        raise TypeError(f"inprof.carry wraps functions, not {function!r}")
    return Carrier(function, _native.get_tags())
