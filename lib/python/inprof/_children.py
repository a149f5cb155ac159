"""What it takes for the processes that this one starts to be sampled."""

from __future__ import annotations

import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# These are the values of _INPROF_FAMILY and _INPROF_TREE, for children whose environment is older.
invitation: tuple[str, str] | None = None

# It is the tree file of the last sampling that this process was part of.
last_tree: str | None = None


class _Invitation:
    """It is pickled with each Process, for the children of a forkserver."""

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        if not invitation:
            return tuple, ()
        from . import _jobs

        return _jobs.reduce(None, None, is_job=False, invites=True)


def find_shims() -> None:
    here = os.path.dirname(os.fsencode(__file__))
    installed = here + b"/_boot"
    _native.set_shims(installed if os.path.isdir(installed) else here + b"/../../boot")


def set_variable(name: bytes, value: bytes | None) -> None:
    """Set a variable of the environment, or with None, remove it."""
    if value is None:
        os.environb.pop(name, None)
    else:
        os.environb[name] = value


def _current_process() -> object:
    module = sys.modules.get("multiprocessing.process")
    return getattr(module, "_current_process", None)


def update() -> None:
    """Call when sampling has begun or ended."""
    global invitation, last_tree
    find_shims()
    _native.update_environment(set_variable)
    family, tree = os.environ.get("_INPROF_FAMILY", ""), os.environ.get("_INPROF_TREE")
    invitation = (family, tree) if tree and "&subprocesses=1" in family else None
    last_tree = tree or last_tree
    if "multiprocessing.forkserver" in sys.modules:
        getattr(_current_process(), "_config", {})["inprof"] = _Invitation()


def is_repeating_main() -> bool:
    """Whether multiprocessing is running the main module again, in a child."""
    # A frozen program is its own child, until it comes to freeze_support().
    is_frozen_child = getattr(sys, "frozen", False) and any(
        word == "--multiprocessing-fork" or word.startswith("from multiprocessing.")
        for word in sys.argv[1:]
    )
    return is_frozen_child or getattr(_current_process(), "_inheriting", False)
