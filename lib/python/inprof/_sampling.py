"""Starting and stopping."""

from __future__ import annotations

import _thread
import atexit
import os
import sys

from . import _children, _imports, _native, _threads
from ._options import flatten
from ._profile import Profile, with_sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, Unpack

    from ._native import Options, Path

_attaching = _thread.RLock()
_is_exiting = False

_NO_FUNCTIONS = (
    "inprof neither calls nor decorates a function to profile it: "
    "call that inside `with inprof.run() as profile:`"
)


def _attach() -> None:
    with _attaching:
        _native.attach(_threads.follow_names, _update_children, _after_outside_change)
        _threads.follow_names()


def _update_children() -> None:
    with _attaching:
        _children.update()


def _patch_numba(_module: object) -> None:
    if _native.has_native_frames():
        from . import _numba

        _numba.patch()


def _update_numba() -> None:
    if _native.has_native_frames():
        _imports.follow({"numba": _patch_numba})


def _follow_mode() -> None:
    with _attaching:
        follows_tasks = _native.follow_mode()
    if follows_tasks and "asyncio" in sys.modules:
        from . import _tasks

        _tasks.adopt_older()


def _after_outside_change() -> None:
    _follow_mode()
    _update_numba()


def _settle_in() -> None:
    _follow_mode()
    _threads.name_all()
    _update_numba()
    _update_children()


def _refuse_if_exiting() -> None:
    if _is_exiting:
        raise _native.Error("the interpreter is exiting: start inprof earlier")


def _refuse_function(output: object) -> None:
    if callable(output) and not isinstance(output, os.PathLike):
        raise _native.UsageError(_NO_FUNCTIONS)


def _begin(options: dict[str, object], *, is_run: bool) -> object:
    _refuse_if_exiting()
    tags = options.pop("tags") if hasattr(options.get("tags"), "items") else None
    flat = flatten(options.items())
    _attach()
    handle = _native.begin(flat, tags, is_run)
    _settle_in()
    return handle


def _end(handle: object) -> _native.Data | None:
    try:
        data = _native.end(handle)
        return None if data is None else with_sources(data)
    finally:
        _follow_mode()
        _update_children()


def join() -> None:
    """Join the sampling of the process that started this one, if the environment asks for that."""
    if _native.is_invited():
        _attach()
        _native.join()
        _settle_in()


def accept(family: str, tree: str) -> int | None:
    """Join the sampling of the process that has sent a job, unless this one has left it.

    If it joins, it gives the nanoseconds of CPU time that it had used by then.
    """
    if tree == _children.last_tree:
        return None
    import time

    own = os.environ.get("_INPROF_FAMILY")
    os.environ["_INPROF_FAMILY"] = family
    if not _native.is_invited():
        _children.set_variable(b"_INPROF_FAMILY", None if own is None else os.fsencode(own))
        return None
    os.environ["_INPROF_TREE"] = tree
    join()
    return time.process_time_ns() if _native.running() else None


def host_guest(invitation: str) -> None:
    """Sample for `inprof attach`, which has the interpreter call this."""
    _refuse_if_exiting()
    _attach()
    _native.host_guest(invitation)
    _threads.name_all()
    _after_outside_change()


def start(output: Path | None = None, **options: Unpack[Options]) -> None:
    """Sample every thread of this process, and of the Python and Ruby processes that it starts.

    `output` is a file, whose suffix picks the format, or a directory. An option that is not given,
    or is None, comes from its INPROF_* variable if that is set.
    """
    _refuse_function(output)
    if not _children.is_repeating_main():
        _begin({"output": output, **options}, is_run=False)


def stop() -> Profile | None:
    """End sampling and complete the output. Give the profile, or None if nothing was running."""
    data = _end(None)
    return None if data is None else Profile(data)


def snapshot() -> Profile:
    """Give the profile so far, and go on sampling."""
    return Profile(with_sources(_native.snapshot()))


class run:  # it is used as a function is
    """Profile a `with` block. It takes the options of start, and gives a profile.

    The profile is filled in when the block ends. If sampling is on already, it holds that period's
    slice, and sampling stays on.
    """

    _is_unused = False

    def __init__(self, output: Path | None = None, **options: Unpack[Options]) -> None:
        _refuse_function(output)
        self._is_unused = True
        self._options = {"output": output, **options}
        self._entered: list[tuple[object, Profile]] = []

    def __call__(self, *_function: object) -> NoReturn:
        """Refuse to be a decorator, which would have nowhere to put the profile."""
        self._is_unused = False
        raise _native.UsageError(_NO_FUNCTIONS)

    def __del__(self) -> None:
        if self._is_unused and not _is_exiting:
            import warnings

            message = "inprof.run() was never entered, so profiled nothing: use `with`, or `start`"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def __enter__(self) -> Profile:
        self._is_unused = False
        profile = Profile()
        self._entered.append((_begin(dict(self._options), is_run=True), profile))
        return profile

    def __exit__(self, *_exception: object) -> None:
        handle, profile = self._entered.pop()
        profile._data = _end(handle)


def _before_exit() -> None:
    global _is_exiting
    _is_exiting = True
    _native.before_exit()


atexit.register(_before_exit)
if sys.platform != "win32":
    # It is written in C. Python code would make each child copy many pages.
    os.register_at_fork(after_in_child=_attaching._at_fork_reinit)  # type: ignore[attr-defined]

if hasattr(_native, "Carried"):  # The stand-in has no tags to carry.
    from . import _pools

    _pools.follow()

if _native.is_preloaded():  # That copy cannot see this one's tags.
    try:  # noqa: SIM105 (contextlib takes long to import)
        join()
    except _native.Error:
        pass
