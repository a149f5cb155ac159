"""Waits for the program to import Numba, and costs next to nothing if it never does."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _patch() -> None:
    from . import _numba

    _numba.patch()


class _Watcher:
    """A finder that finds nothing by itself."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "numba":
            return None
        others = (each for each in sys.meta_path if each is not cls and hasattr(each, "find_spec"))
        spec: Any = next(
            filter(None, (finder.find_spec(name, path, target) for finder in others)), None
        )
        if spec and hasattr(spec.loader, "exec_module") and not isinstance(spec.loader, type):
            import copy

            spec.loader = loader = copy.copy(spec.loader)  # It may serve other modules too.
            execute = loader.exec_module

            def execute_and_patch(module: Any) -> None:
                del loader.exec_module
                execute(module)
                update(is_wanted=True)

            loader.exec_module = execute_and_patch
        return spec


def update(*, is_wanted: bool) -> None:
    """Call when sampling has begun or ended."""
    if _Watcher in sys.meta_path:
        sys.meta_path.remove(_Watcher)
    if is_wanted and "numba" in sys.modules:
        _patch()
    elif is_wanted:
        sys.meta_path.insert(0, _Watcher)
