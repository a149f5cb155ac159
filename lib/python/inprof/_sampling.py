"""The steps of starting and stopping that are written in Python.

The extension calls them by name, and sees to it that an exception may interrupt them anywhere: see
ext/python/sampling.c. A step that follows a change may be run twice.
"""

from __future__ import annotations

import _thread
import atexit
import os
import sys

from . import _children, _imports, _native, _tasks, _threads
from ._options import flatten
from ._profile import Profile, with_sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, Unpack

    from ._native import Options, Path, StartRequest

_NO_FUNCTIONS = (
    "inprof neither calls nor decorates a function to profile it: "
    "call that inside `with inprof.run() as profile:`"
)

# The extension holds this while it sets the interpreter up.
set_up_lock = _thread.RLock()

before_thread = _threads.follow_names


def _refuse_function(output: object) -> None:
    if callable(output) and not isinstance(output, os.PathLike):
        raise _native.UsageError(_NO_FUNCTIONS)


def _prepare(options: dict[str, object]) -> StartRequest:
    _children.find_shims()
    tags = options.pop("tags") if hasattr(options.get("tags"), "items") else None
    return flatten(options.items()), tags


def prepare_start(output: Path | None = None, **options: Unpack[Options]) -> StartRequest | None:
    """Take the arguments of `start`. Give None if there is nothing to do."""
    _refuse_function(output)
    return None if _children.is_repeating_main() else _prepare({"output": output, **options})


prepare_start.__qualname__ = "start"  # This names it in the error for a wrong argument.


def _patch_numba(_module: object) -> None:
    if _native.has_native_frames():
        from . import _numba

        _numba.patch()


def after_attach() -> None:
    """Catch up with the threads, tasks and modules that are older than the sampling."""
    _threads.follow_names()
    _threads.name_all()
    if _native.has_wall_mode():
        _tasks.adopt_older()
    if _native.has_native_frames():
        _imports.follow({"numba": _patch_numba})


def after_start() -> None:
    _children.note_environment()
    after_attach()


def after_end(data: _native.Data | None) -> None:
    _children.note_environment()
    if data is not None:
        with_sources(data)


def join() -> None:
    """Join the sampling of the process that started this one, if the environment asks for that."""
    if _native.should_join():
        _children.find_shims()
        _native.join()


def accept(child_config: str, tree: str) -> int | None:
    """Join the sampling of the process that has sent a job, unless this one has left it.

    If it joins, it gives the nanoseconds of CPU time that it had used by then.
    """
    if tree == _children.last_tree:
        return None
    import time

    own = os.environ.get("_INPROF_FAMILY")
    os.environ["_INPROF_FAMILY"] = child_config
    if not _native.should_join():
        if own is None:
            del os.environ["_INPROF_FAMILY"]
        else:
            os.environ["_INPROF_FAMILY"] = own
        return None
    os.environ["_INPROF_TREE"] = tree
    join()
    return time.process_time_ns() if _native.running() else None


def attach(child_config: str) -> None:
    """Sample for `inprof attach`, which has the interpreter call this."""
    _native.attach(child_config)


def snapshot() -> Profile:
    """Give the profile so far, and go on sampling."""
    return Profile(with_sources(_native.snapshot()))


class run(_native.Run):  # it is used as a function is
    """Profile a `with` block. It takes the options of start, and gives a profile.

    The profile is filled in when the block ends. If sampling is on already, it holds that period's
    slice. Sampling that a block has started lasts until the last block has ended.
    """

    def __init__(self, output: Path | None = None, **options: Unpack[Options]) -> None:
        _refuse_function(output)
        self._options = {"output": output, **options}
        self._is_unused = True

    def __call__(self, *_function: object) -> NoReturn:
        """Refuse to be a decorator, which would have nowhere to put the profile."""
        self._is_unused = False
        raise _native.UsageError(_NO_FUNCTIONS)

    def _prepare(self) -> StartRequest:
        return _prepare(dict(self._options))


_native.set_steps(sys.modules[__name__])
atexit.register(_native.before_exit)
if sys.platform != "win32":
    # It is written in C. Python code would make each child copy many pages.
    os.register_at_fork(after_in_child=set_up_lock._at_fork_reinit)  # type: ignore[attr-defined]

if hasattr(_native, "Carried"):  # The stand-in has no tags to carry.
    # The first start would import these, and a child forked meanwhile would find their locks held.
    for _name in "_posixsubprocess", "_tracemalloc":
        try:  # noqa: SIM105 (contextlib takes long to import)
            __import__(_name)
        except ImportError:
            pass

    from . import _pools

    _pools.follow()

if _native.is_preloaded():  # That copy cannot see this one's tags.
    try:  # noqa: SIM105 (contextlib takes long to import)
        join()
    except _native.Error:
        pass
