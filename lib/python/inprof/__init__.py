"""An exact, embeddable sampling profiler.

For example:

    import inprof

    inprof.start()
    with inprof.tag(route="/cart"):
        ...
    print(inprof.stop().report(by="route"))
"""

try:
    from ._native import version as __version__
except ImportError as _failure:  # A program that never profiles must not die of it.
    from . import _unsupported

    _unsupported.stand_in(_failure)
    __version__ = _unsupported.version

from ._native import (
    Error,
    Frame,
    Sample,
    Scope,
    UsageError,
    carry,
    current_tags,
    running,
    start,
    stats,
    stop,
    tag,
    tag_process,
)
from ._profile import Profile, load
from ._sampling import run, snapshot

__all__ = [
    "Error",
    "Frame",
    "Profile",
    "Sample",
    "Scope",
    "UsageError",
    "__version__",
    "carry",
    "current_tags",
    "load",
    "run",
    "running",
    "snapshot",
    "start",
    "stats",
    "stop",
    "tag",
    "tag_process",
]


def load_ipython_extension(shell: object) -> None:
    """Give a notebook `%%inprof`. `%load_ext inprof` calls this."""
    from . import _notebook

    _notebook.register(shell)
