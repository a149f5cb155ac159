"""What it takes for the processes that this one starts to be sampled."""

from __future__ import annotations

import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# These are the values of _INPROF_FAMILY and _INPROF_TREE, for children whose environment is older.
_config: tuple[str, str] | None = None

# It is the tree file of the last sampling that this process was part of.
last_tree: str | None = None


class _ChildConfig:
    """It is pickled with each Process, for the children of a forkserver."""

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        if not config():
            return tuple, ()
        from . import _jobs

        return _jobs.reduce(None, None, is_job=False, with_config=True)


def find_shims() -> None:
    here = os.path.dirname(os.fsencode(__file__))
    installed = here + b"/_boot"
    _native.set_shims(installed if os.path.isdir(installed) else here + b"/../../boot")


def _current_process() -> object:
    module = sys.modules.get("multiprocessing.process")
    return getattr(module, "_current_process", None)


def config() -> tuple[str, str] | None:
    """Give what a child needs to join the sampling, or None if children are not sampled."""
    return _config if _native.wants_threads() else None


def note_environment() -> None:
    """Call when sampling has begun or ended."""
    global _config, last_tree
    text, tree = os.environ.get("_INPROF_FAMILY", ""), os.environ.get("_INPROF_TREE")
    _config = (text, tree) if tree and "&subprocesses=1" in text else None
    last_tree = tree or last_tree
    if "multiprocessing.forkserver" in sys.modules:
        getattr(_current_process(), "_config", {})["inprof"] = _ChildConfig()


def is_repeating_main() -> bool:
    """Whether multiprocessing is running the main module again, in a child."""
    # A frozen program is its own child, until it comes to freeze_support().
    is_frozen_child = getattr(sys, "frozen", False) and any(
        word == "--multiprocessing-fork" or word.startswith("from multiprocessing.")
        for word in sys.argv[1:]
    )
    return is_frozen_child or getattr(_current_process(), "_inheriting", False)
