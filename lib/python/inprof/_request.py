"""The tags of one request, whichever middleware it passes through."""

from __future__ import annotations

from collections.abc import Callable, MutableMapping
from typing import Any, TypeVar

from ._native import Turns, tag
from ._user_tags import UserTags

_Result = TypeVar("_Result")

# Where a Request lies in the environ or the scope, for the framework's router to find.
KEY = "inprof.request"

# A client may send any word as the method, and a tag must not have unbounded values.
_METHODS = frozenset(
    ("CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE")
)


class Request(Turns):
    """Applies its tags, and those that were opened under them, during each `with` block alone."""

    __slots__ = ("_is_route_chosen",)
    _is_route_chosen: bool

    def __init__(
        self,
        carrier: MutableMapping[str, Any],
        method: str | None,
        user_tags: UserTags,
        subject: object,
    ) -> None:
        outer = carrier.get(KEY)
        is_nested = isinstance(outer, Request) and outer.is_running
        own: dict[str, object] = {}
        if not is_nested:
            # A route that is in force already is that of another request.
            own = {"method": method if not method or method in _METHODS else "OTHER", "route": None}
        tags, self._is_route_chosen = user_tags.added_to(own, subject)
        if is_nested:
            self._is_route_chosen |= carrier[KEY]._is_route_chosen
        super().__init__(tags)
        carrier[KEY] = self

    def set_route(self, pattern: str) -> None:
        """Tag the current context, until the request's block ends."""
        if self.is_running and not self._is_route_chosen:
            tag(route=pattern).open()

    def call(self, function: Callable[..., _Result], *arguments: object) -> _Result:
        if self.is_running:  # A body may be closed while it is being read.
            return function(*arguments)
        with self:
            return function(*arguments)
