"""Tags each ASGI request with `method`, and in FastAPI, Starlette and Django with `route`.

For example:

    app.add_middleware(inprof.asgi.Middleware)
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

from . import _request, _routers, _user_tags

__all__ = ["Middleware"]


class Middleware:
    """Wraps an ASGI 3 app. It starts no sampling.

    `tags` is given each scope, and returns more tags or None. A `route` there beats the pattern.
    """

    def __init__(
        self,
        app: Callable[[Any, Any, Any], Awaitable[None]],
        *,
        tags: Callable[[MutableMapping[str, Any]], Mapping[str, object] | None] | None = None,
    ) -> None:
        self.app = app
        self._user_tags = _user_tags.UserTags(tags, "tags=")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self.app(scope, receive, send)
        _routers.hook_imported()
        with _request.Request(scope, scope.get("method"), self._user_tags, scope):
            return await self.app(scope, receive, send)
