"""Hears of the modules that inprof hooks, whenever the program imports them, and imports none."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

_hooks: dict[str, Callable[[Any], None]] = {}

# Another finder may ask all the others in its turn. The import lock is held meanwhile.
_being_found: set[str] = set()


def _hook(name: str, module: object) -> None:
    try:
        _hooks[name](module)
    # Another version of the module would cause these. The program's import must not fail of that,
    # but any other exception may be a signal handler's.
    except (AttributeError, ImportError, LookupError, TypeError, ValueError) as error:
        from ._user_tags import log

        log(f"cannot follow this version of {name}: {error!r}")


class _Loader:
    """Stands in a module's spec until the module is run. The true loader may serve others too."""

    def __init__(self, loader: Any, spec: Any) -> None:
        self.__loader, self.__spec = loader, spec

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_Loader__loader"), name)

    def exec_module(self, module: Any) -> None:
        if self.__spec.loader is self:
            self.__spec.loader = module.__loader__ = self.__loader
        self.__loader.exec_module(module)
        _hook(self.__spec.name, module)


class _Watcher:
    """A finder that finds nothing by itself."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _hooks or name in _being_found:
            return None
        _being_found.add(name)
        try:
            finders = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec: Any = next(filter(None, specs), None)
        finally:
            _being_found.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, spec)
        return spec


def follow(hooks: Mapping[str, Callable[[Any], None]]) -> None:
    """Give each module of those names to its hook: at once if it is there, and at each import."""
    _hooks.update(hooks)
    if _Watcher not in sys.meta_path:
        sys.meta_path.insert(0, _Watcher)
    for name in hooks:
        if getattr(sys.modules.get(name), "__spec__", None):  # A test's stub has none.
            # This waits for a thread that is still importing it, and imports no package above it.
            _hook(name, __import__(name, fromlist=["__name__"]))
