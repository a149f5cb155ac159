"""What it takes for the processes that this one starts to be sampled."""

from __future__ import annotations

import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_VARIABLES = "_INPROF_FAMILY", "_INPROF_TREE"

# It runs in a child that may not have inprof.
_ACCEPT = """
try:
    import os
    from inprof._sampling import join
    os.environ.update(variables)
    join()
except Exception:
    pass
"""


class _Invitation:
    """It is pickled with each Process, for a forkserver's children, whose environment is older."""

    def __reduce__(self) -> tuple[Callable[..., None], tuple[object, ...]]:
        variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        return exec, (_ACCEPT if variables else "", {"variables": variables})


def find_shims() -> None:
    here = os.path.dirname(os.fsencode(__file__))
    installed = here + b"/_boot"
    _native.set_shims(installed if os.path.isdir(installed) else here + b"/../../boot")


def _set_variable(name: bytes, value: bytes | None) -> None:
    if value is None:
        os.environb.pop(name, None)
    else:
        os.environb[name] = value


def _current_process() -> object:
    module = sys.modules.get("multiprocessing.process")
    return getattr(module, "_current_process", None)


def update() -> None:
    """Call when sampling has begun or ended."""
    find_shims()
    _native.update_environment(_set_variable)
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
