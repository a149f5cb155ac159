"""Stands in for the extension where that cannot be built, under its name: see setup.py.

Code that is written for Linux can then be imported and run. Tags do nothing, and whatever needs the
sampler raises.
"""

from __future__ import annotations

import platform
import sys
from collections.abc import Mapping
from typing import NoReturn, Self, TypeVar

_Function = TypeVar("_Function")

version = "@VERSION@"


class Error(Exception):
    pass


class UsageError(Error, ValueError):
    pass


class Frame(tuple[object, ...]):
    pass


class Sample(tuple[object, ...]):
    pass


class Scope:
    def close(self) -> None:
        pass

    def _suspend(self) -> None:
        pass

    def _resume(self, suspended: object, /) -> None:
        pass


class tag:
    def __init__(self, mapping: Mapping[str, object] | None = None, /, **tags: object) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __call__(self, function: _Function, /) -> _Function:
        return function

    def open(self) -> Scope:
        return Scope()


def _refuse(*_arguments: object) -> NoReturn:
    here = f"{platform.python_implementation()} on {sys.platform}, {platform.machine()}"
    raise Error(
        "inprof samples CPython on Linux, on x86-64 and AArch64. It was installed without its "
        f"sampler here ({here}), so tags do nothing, and it can neither start nor read profiles"
    )


def _deny(*_arguments: object) -> bool:
    return False


def _ignore(*_arguments: object) -> None:
    pass


attach = begin = load = snapshot = _refuse
follow_mode = has_native_frames = is_invited = is_preloaded = running = _deny
before_exit = end = set_shims = update_environment = _ignore


def current_tags() -> dict[str, str]:
    return {}


def stats() -> dict[str, object]:
    counts = "samples requested_rate threads processes missed truncated tags_dropped tags_cut"
    return {
        **dict.fromkeys(counts.split(), 0),
        **dict.fromkeys(("rate", "duration", "cpu", "overhead", "wall"), 0.0),
        **dict.fromkeys(("timer", "error", "mode", "caveat")),
        "lost": dict.fromkeys(("ring", "names", "stack", "signal", "disk", "max_size"), 0),
    }


def command(*_arguments: bytes) -> int:
    try:
        _refuse()
    except Error as error:
        print(f"inprof: {error}", file=sys.stderr)
    return 1
