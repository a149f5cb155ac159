"""Stands in for whatever part of the extension is missing, so that code written for inprof runs.

Tags then do nothing, and whatever needs the missing part raises. There are three cases:

- The extension was built without the sampler, and reads profiles. It calls `complete`.
- No extension could be built. setup.py installs a copy of this file under its name.
- The extension cannot be loaded. The package calls `stand_in`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType
    from typing import NoReturn, Self, TypeVar

    _Function = TypeVar("_Function")

version = "@VERSION@"

# It ends the sentence that says why the sampler is missing.
_consequence = "it can neither start nor read profiles. @ADVICE@"

# It is why the extension could not be loaded, if one was built.
_failure: Exception | None = None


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


class tag_process(tag):
    pass


class Turns(tag):
    is_running = False


class Run:
    def __enter__(self) -> NoReturn:
        _refuse()

    def __exit__(self, *exception: object) -> None:
        pass


def complete(extension: ModuleType) -> None:
    """Give an extension that only reads profiles the names that it lacks."""
    global _consequence
    _consequence = "it can only read profiles"
    globals()["Error"] = extension.Error
    for name, value in globals().items():
        if not name.startswith("_"):
            vars(extension).setdefault(name, value)


def stand_in(failure: Exception) -> None:
    """Take the place of an extension whose import has raised that."""
    global _failure, version
    _failure, version = failure, _installed_version()
    sys.modules[f"{__package__}._native"] = sys.modules[__name__]
    vars(sys.modules[__package__])["_native"] = sys.modules[__name__]


def _installed_version() -> str:
    """It goes by the name of pip's record, since importlib.metadata takes long to import."""
    try:
        names = os.listdir(os.path.dirname(os.path.dirname(__file__)))
    except OSError:
        names = []
    records = [name for name in names if name.startswith("inprof-") and name.endswith(".dist-info")]
    return records[0].removeprefix("inprof-").removesuffix(".dist-info") if records else "unknown"


def _cure(cause: str) -> str:
    if "libz.so" in cause:
        return "Install zlib (zlib1g on Debian)"
    if "subinterpreter" in cause:
        return "Use inprof in the main interpreter"
    return (
        "It is damaged, or was built for another Python or system: install inprof again "
        f"on this system, with {sys.executable}"
    )


def _refuse(*_arguments: object, **_options: object) -> NoReturn:
    if _failure:
        raise Error(
            f"inprof's extension cannot be loaded ({_failure}), so tags do nothing, and it can "
            f"neither start nor read profiles. {_cure(str(_failure))}"
        )
    import platform

    here = f"{platform.python_implementation()} on {sys.platform}, {platform.machine()}"
    raise Error(
        "inprof samples CPython on Linux, on x86-64 and AArch64. It was installed without its "
        f"sampler here ({here}), so tags do nothing, and {_consequence}"
    )


def _deny(*_arguments: object) -> bool:
    return False


def _ignore(*_arguments: object) -> None:
    pass


attach = load = snapshot = start = _refuse
is_preloaded = running = _deny
before_exit = forget_process_tags = set_shims = set_steps = stop = _ignore


def should_join() -> bool:
    """Raise what the import did, so that the shim notes this process as missed."""
    if _failure:
        raise _failure
    return False


def carry(function: _Function, /) -> _Function:
    return function


def current_tags() -> dict[str, str]:
    return {}


def stats() -> dict[str, object]:
    counts = "samples requested_rate threads processes missed truncated tags_dropped tags_cut"
    counts += " throttled"
    losses = "ring names stack signal disk max_size removed"
    return {
        **dict.fromkeys(counts.split(), 0),
        **dict.fromkeys(("rate", "duration", "cpu", "overhead", "wall"), 0.0),
        **dict.fromkeys(("timer", "error", "mode", "caveat")),
        "lost": dict.fromkeys(losses.split(), 0),
    }


def command(*_arguments: bytes) -> int:
    try:
        _refuse()
    except Error as error:
        print(f"inprof: {error}", file=sys.stderr)
    return 1
