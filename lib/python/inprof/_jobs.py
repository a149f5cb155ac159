"""A job on its way to another process, with its tags and the child config to sample it by."""

from __future__ import annotations

from . import _children, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

# A worker runs this as it reads its first job. It may lack inprof, and be any Python 3.
#
# The lines that it adds to the tree file are those of tree/unsampled.c. A process that was born in
# the tree has had its line from the shim.
_RECEIVER = """
import os, sys
last_tree = None
try:
    from inprof._jobs import rebuild
except Exception:
    rebuild = lambda function, *_: function

def answer(child_config, tree, is_worker):
    is_older = os.environ.get("_INPROF_TREE") != tree
    try:
        from inprof._sampling import accept
        cpu = accept(child_config, tree)
        line = is_worker and cpu is not None and "%d=%d" % (os.getpid(), cpu)
    except Exception as error:
        reason = str(error).replace("\\n", " ")
        if isinstance(error, ImportError) and reason.startswith("No module named"):
            reason = "inprof is not installed there"
        line = "%d %s: %s" % (os.getpid(), sys.executable, reason)
    try:
        if line and is_older:
            flags = os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(tree, flags), "ab") as file:
                if os.fstat(file.fileno()).st_size < 1 << 20:
                    file.write(line.encode("utf-8", "replace") + b"\\n")
    except Exception:
        pass

def receive(scope):
    global last_tree
    function, tags, is_job, config = scope.pop("job")
    if config and config[1] != last_tree:
        last_tree = config[1]
        answer(*config, is_worker=is_job)
    return None if function is None and not is_job else rebuild(function, tags, is_job)

sys._inprof_receive = receive
"""


class _Call:
    """It is unpickled as the result of a call, and can be called as that result can."""

    def __init__(self, function: Function, *arguments: object) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> tuple[Function, tuple[object, ...]]:
        return self._reduced

    def __call__(self, *arguments: object) -> Any:
        function, own = self._reduced
        return function(*own)(*arguments)


_receiver: _Call | None = None


def _make_receiver() -> _Call:
    """It names nothing but the standard library, and compiles nothing after the first job."""
    import functools
    import importlib
    import pickle

    first = f"exec({_RECEIVER!r}, globals()) or receive(globals())"
    module = _Call(importlib.import_module, "sys")
    found = _Call(getattr, module, "_inprof_receive", functools.partial(eval, first))
    return _Call(pickle.loads, pickle.dumps(found, 4))  # As bytes, it is quick to pickle again.


def reduce(
    function: Function | None, tags: object, *, is_job: bool, with_config: bool
) -> tuple[Function, tuple[object, ...]]:
    """Give what `__reduce__` gives, for a function under those tags."""
    global _receiver
    _receiver = _receiver or _make_receiver()
    config = _children.config() if with_config else None
    return _receiver, ({"job": (function, _native.list_tags(tags), is_job, config)},)


def rebuild(function: Function, tags: dict[str, str], is_job: bool) -> Function:
    """Undo `reduce`, in a process that has inprof. Other versions rely on its signature."""
    held = None
    if tags:
        with _native.tag(tags) as held:  # One that was never entered would warn as it is freed.
            pass
    if is_job:
        return _native.Carried(function, held, True)
    from ._carry import Carrier

    return Carrier(function, held)


class Job(_native.Carried):
    """A pool's job. It can be called too, since some pools of this kind have threads."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Function, tuple[object, ...]]:
        return reduce(self.carried_function, self.carried_tags, is_job=True, with_config=True)


def for_process(function: Function, tags: object) -> Function:
    """Make a job of a function. With nothing to carry, it is sent as it would be without inprof."""
    return function if tags is None and not _children.config() else Job(function, tags, True)
