"""Hears from each framework which route it has picked.

Matching the path beforehand would route every request twice, and be wrong wherever a middleware
rewrites it. The hooks run in the context that the view is about to get, add no frame under it, and
do nothing for a request that has not passed through inprof's middleware.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable, MutableMapping
from typing import Any

from ._request import KEY
from ._user_tags import log

# The patterns of the mounts that a request has passed. Its root_path holds their raw values.
_MOUNTS = "inprof.mounts"


def _hook_flask() -> None:
    import flask

    def on_start(_app: object, **_details: object) -> None:
        current = flask.request._get_current_object()
        if (request := current.environ.get(KEY)) and current.url_rule is not None:
            request.set_route(current.url_rule.rule)

    flask.request_started.connect(on_start, weak=False)


def carrier_of(django_request: Any) -> MutableMapping[str, Any]:
    """Give the ASGI scope or the WSGI environ."""
    carrier: MutableMapping[str, Any] = getattr(django_request, "scope", django_request.META)
    return carrier


def _hook_django() -> None:
    from django.core.handlers.base import BaseHandler

    resolve = BaseHandler.resolve_request

    @functools.wraps(resolve)
    def resolve_request(handler: object, request: object) -> object:
        match, carrier = resolve(handler, request), carrier_of(request)
        if ours := carrier.get(KEY):
            pattern = (match.route or "").removeprefix("^").removesuffix("$")
            ours.set_route(f"{carrier.get(_MOUNTS, '')}/{pattern}")
        return match

    BaseHandler.resolve_request = resolve_request


def _hook_handle(route_class: Any, pattern_of: Callable[[Any, Any], str]) -> None:
    original = route_class.handle

    @functools.wraps(original)
    def handle(route: object, scope: Any, receive: object, send: object) -> object:
        if request := scope.get(KEY):
            request.set_route(pattern_of(route, scope))
        return original(route, scope, receive, send)

    route_class.handle = handle


def _endpoint_pattern(route: Any, scope: Any) -> str:
    # Recent FastAPI shares a route among the routers that include it, and keeps the prefix apart.
    included = scope.get("fastapi", {}).get("effective_route_context")
    is_included = getattr(included, "original_route", None) is route
    path = (is_included and getattr(included, "path", None)) or getattr(route, "path", "")
    return f"{scope.get(_MOUNTS, '')}{path}"


def _enter_mount(mount: Any, scope: Any) -> str:
    scope[_MOUNTS] = prefix = f"{scope.get(_MOUNTS, '')}{getattr(mount, 'path', '')}"
    return prefix + "/{path}"  # It stands unless the mounted app has routes of its own.


def _hook_starlette() -> None:
    from starlette.routing import Mount, Route, WebSocketRoute

    _hook_handle(Route, _endpoint_pattern)
    _hook_handle(WebSocketRoute, _endpoint_pattern)
    _hook_handle(Mount, _enter_mount)


def _hook_fastapi() -> None:
    from fastapi.routing import APIRoute

    if "handle" in vars(APIRoute):  # Otherwise it is Starlette's.
        _hook_handle(APIRoute, _endpoint_pattern)


_unhooked = {
    "flask": _hook_flask,
    "django.core.handlers.base": _hook_django,
    "starlette.routing": _hook_starlette,
    "fastapi.routing": _hook_fastapi,
}
_hooking = threading.RLock()


def hook_imported() -> None:
    """Hook the frameworks that are in use. An app may be loaded late, so each request asks."""
    for module in _unhooked:
        if module in sys.modules:
            _hook(module)


def _hook(module: str) -> None:
    global _unhooked
    with _hooking:
        if module not in _unhooked:
            return
        try:
            _unhooked[module]()
        except Exception as error:
            log(f"requests get no route from this version of {module.split('.')[0]}: {error!r}")
        # A new dict, since other threads may be reading the old one.
        _unhooked = {name: hook for name, hook in _unhooked.items() if name != module}
