"""Calls WSGI and ASGI apps as a server would. Each part of their bodies is tags_now()."""

import asyncio
import json
import wsgiref.util

import inprof


def tags_now():
    return json.dumps(inprof.current_tags()).encode()


def environ_for(path, method="GET"):
    environ = {"PATH_INFO": path, "SCRIPT_NAME": "", "REQUEST_METHOD": method}
    wsgiref.util.setup_testing_defaults(environ)
    return environ


def call_wsgi(app, path, method="GET"):
    before, parts = inprof.current_tags(), []
    body = app(environ_for(path, method), lambda *_: None)
    for part in body:
        assert inprof.current_tags() == before
        parts.append(json.loads(part))
    getattr(body, "close", lambda: None)()
    assert inprof.current_tags() == before
    return parts


def call_asgi(app, path, method="GET"):
    """With no method, it opens a WebSocket."""
    scope = {"type": "websocket", "path": path, "query_string": b"", "headers": []}
    scope |= {"type": "http", "method": method} if method else {}
    events, parts = [{"type": "http.request" if method else "websocket.connect"}], []

    async def receive():
        return events.pop() if events else await asyncio.Future()

    async def send(event):
        if part := event.get("body") or event.get("bytes"):
            parts.append(json.loads(part))

    async def call():
        before = inprof.current_tags()
        await app(scope, receive, send)
        assert inprof.current_tags() == before

    asyncio.run(call())
    return parts
