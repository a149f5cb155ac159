"""The middleware with no framework, and the routes of Flask, FastAPI and Starlette, in process."""

import asyncio
import io
import json
import subprocess
import sys
import wsgiref.util

import fastapi
import flask
import pytest
from calls import call_asgi, call_wsgi, environ_for, tags_now
from starlette.applications import Starlette
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Mount, Route

import inprof
import inprof.asgi
import inprof.wsgi

GET = {"method": "GET"}


def plain(environ, start_response):
    start_response("200 OK", [])
    return [tags_now()]


async def plain_asgi(scope, receive, send):
    await JSONResponse(inprof.current_tags())(scope, receive, send)


@pytest.fixture(params=["wsgi", "asgi"])
def wrapped(request):
    """Wraps a plain app once for each callable, outermost last. Gives a function that calls it."""

    def wrap(*functions):
        app, call = (plain, call_wsgi) if request.param == "wsgi" else (plain_asgi, call_asgi)
        for function in functions:
            app = getattr(inprof, request.param).Middleware(app, tags=function)
        return lambda *arguments: call(app, *arguments)

    return wrap


def test_neither_the_path_nor_an_odd_method_becomes_a_tag(wrapped):
    call = wrapped(None)
    assert call("/users/7", "POST") == [{"method": "POST"}]
    assert call("/users/7", "XYZZY") == [{"method": "OTHER"}]
    assert not inprof.running()


def test_the_route_of_another_request_is_not_inherited(wrapped):
    with inprof.tag(route="/earlier"):
        assert wrapped(None)("/") == [GET]


def test_callables_add_tags(wrapped):
    def outer(given):
        return {"method": "any", "route": given.get("PATH_INFO") or given["path"]}

    call = wrapped(lambda _: {"tenant": 7}, lambda _: None, outer)
    assert call("/mine") == [{"method": "any", "route": "/mine", "tenant": "7"}]


@pytest.mark.parametrize("function", [lambda _: 1 / 0, lambda _: "text", lambda _: {"pid": 1}])
def test_a_failing_callable_is_reported_once(wrapped, function, capfd):
    call = wrapped(function)
    assert call("/") == call("/") == [GET]
    assert capfd.readouterr().err.count("inprof: the callable in tags= failed") == 1


def test_tags_must_be_callable(wrapped):
    with pytest.raises(inprof.UsageError, match="callable, not dict"):
        wrapped({"tenant": 7})


def test_no_framework_is_imported():
    program = (
        "import sys, inprof.wsgi, inprof.asgi\n"
        "inprof.wsgi.Middleware(lambda *_: [])({}, None)\n"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "inprof" in modules
    assert not modules & {"flask", "werkzeug", "django", "starlette", "fastapi", "asyncio"}


def test_an_exception_passes_and_leaves_no_tags():
    with pytest.raises(ZeroDivisionError):
        inprof.wsgi.Middleware(lambda *_: 1 / 0)(environ_for("/"), None)
    assert inprof.current_tags() == {}


def test_interleaved_bodies_are_tagged_only_while_they_run():
    closed = []

    def app(environ, start_response):
        with inprof.tag(inner=environ["PATH_INFO"]):
            try:
                while True:
                    yield tags_now()
            finally:
                closed.append(inprof.current_tags())

    expected = [{"method": "GET", "inner": "/a"}, {"method": "PUT", "inner": "/b"}]
    bodies = [
        inprof.wsgi.Middleware(app)(environ_for(e["inner"], e["method"]), 0) for e in expected
    ]
    for _ in range(2):
        assert [json.loads(next(body)) for body in bodies] == expected
        assert inprof.current_tags() == {}
    for body in bodies:
        body.close()
    assert closed == expected
    assert inprof.current_tags() == {}


def returned_for(body, **environ):
    return inprof.wsgi.Middleware(lambda *_: body)(environ_for("/") | environ, None)


def test_a_body_keeps_its_len_and_is_closed_though_never_read():
    class Parts(list):
        def close(self):
            self.closed_under = inprof.current_tags()

    parts = Parts([b"one"])
    body = returned_for(parts)
    body.close()
    assert (len(body), parts.closed_under) == (1, GET)
    assert not hasattr(returned_for(iter(parts)), "__len__")


@pytest.mark.parametrize("wrapper", [wsgiref.util.FileWrapper, lambda file: file])
def test_a_file_reaches_the_server_as_it_is(wrapper):
    body = wrapper(io.BytesIO(b"text"))
    assert returned_for(body, **{"wsgi.file_wrapper": wrapper}) is body


def test_lifespan_is_not_a_request():
    seen = []

    async def app(scope, receive, send):
        seen.append((scope, inprof.current_tags()))

    asyncio.run(inprof.asgi.Middleware(app, tags=lambda _: GET)({"type": "lifespan"}, None, None))
    assert seen == [({"type": "lifespan"}, {})]


def make_flask():
    app, shop = flask.Flask(__name__), flask.Blueprint("shop", __name__)
    app.add_url_rule("/users/<int:id>", "user", lambda id: tags_now())
    app.add_url_rule("/stream/<id>", "stream", lambda id: (tags_now() for _ in range(2)))
    app.add_url_rule("/asks", "asks", lambda: app.test_client().get("/users/1").data and tags_now())
    app.register_error_handler(404, lambda _error: tags_now())
    shop.add_url_rule("/items/<name>", "item", lambda name: tags_now())
    app.register_blueprint(shop, url_prefix="/shop")
    return app


@pytest.mark.parametrize("where", ["app", "wsgi_app", "both"])
def test_flask(where):
    app = make_flask()
    if where != "app":
        app.wsgi_app = inprof.wsgi.Middleware(app.wsgi_app)
    if where != "wsgi_app":
        app = inprof.wsgi.Middleware(app)
    assert call_wsgi(app, "/users/7") == [GET | {"route": "/users/<int:id>"}]
    assert call_wsgi(app, "/shop/items/hat") == [GET | {"route": "/shop/items/<name>"}]
    assert call_wsgi(app, "/stream/7") == [GET | {"route": "/stream/<id>"}] * 2
    assert call_wsgi(app, "/asks") == [GET | {"route": "/asks"}]
    assert call_wsgi(app, "/nowhere") == [GET]
    assert call_wsgi(make_flask(), "/users/7") == [{}]


def test_a_chosen_route_beats_the_pattern():
    inner = inprof.wsgi.Middleware(make_flask())
    app = inprof.wsgi.Middleware(inner, tags=lambda _: {"route": "mine"})
    assert call_wsgi(app, "/users/7") == [GET | {"route": "mine"}]


def test_many_tags_leave_room_for_the_route():
    app = inprof.wsgi.Middleware(make_flask(), tags=lambda _: {f"k{n}": n for n in range(50)})
    [tags] = call_wsgi(app, "/users/7")
    assert (len(tags), tags.get("route")) == (32, "/users/<int:id>")


def in_pool():
    return inprof.current_tags()


async def in_loop():
    return inprof.current_tags()


def endpoint(request):
    return JSONResponse(inprof.current_tags())


def make_fastapi():
    app, mounted = fastapi.FastAPI(), fastapi.FastAPI()
    outer, inner = fastapi.APIRouter(prefix="/shop"), fastapi.APIRouter()
    app.get("/sync/{id}")(in_pool)
    app.get("/async/{id}")(in_loop)
    app.get("/stream/{id}")(lambda: StreamingResponse(tags_now() for _ in range(2)))
    app.add_exception_handler(404, lambda request, _error: endpoint(request))
    inner.get("/items/{name}")(in_pool)
    inner.add_route("/plain/{name}", endpoint)

    @inner.websocket("/socket/{name}")
    async def talk(socket: fastapi.WebSocket):
        await socket.accept()
        await socket.send_bytes(tags_now())

    outer.include_router(inner, prefix="/{branch}")
    app.include_router(outer, prefix="/v1")
    app.include_router(inner, prefix="/v2")
    mounted.include_router(inner, prefix="/v3")
    mounted.add_middleware(inprof.asgi.Middleware)
    app.mount("/tenants/{tenant}", mounted)
    app.mount("/static", plain_asgi)
    return app


@pytest.mark.parametrize("where", ["outside", "add_middleware"])
def test_fastapi(where):
    async def rewrite(request, call_next):  # It also moves the view to another task.
        request.scope["path"] = request.scope["path"].replace("/old/", "/sync/")
        return await call_next(request)

    app = make_fastapi()
    app.add_middleware(BaseHTTPMiddleware, dispatch=rewrite)
    if where == "outside":
        app = inprof.asgi.Middleware(app)
    else:
        app.add_middleware(inprof.asgi.Middleware)
    for path, route in {
        "/sync/7": "/sync/{id}",
        "/old/7": "/sync/{id}",
        "/async/7": "/async/{id}",
        "/v1/shop/york/items/hat": "/v1/shop/{branch}/items/{name}",
        "/v2/items/hat": "/v2/items/{name}",
        "/v2/plain/hat": "/v2/plain/{name}",
        "/tenants/7/v3/items/hat": "/tenants/{tenant}/v3/items/{name}",
        "/static/a/b.css": "/static/{path}",
    }.items():
        assert call_asgi(app, path) == [GET | {"route": route}]
    assert call_asgi(app, "/stream/7") == [GET | {"route": "/stream/{id}"}] * 2
    assert call_asgi(app, "/v2/socket/7", None) == [{"route": "/v2/socket/{name}"}]
    assert call_asgi(app, "/nowhere") == [GET]


def test_starlette():
    routes = [Mount("/a/{x}", routes=[Mount("/b", routes=[Route("/{id:int}", endpoint)])])]
    app = Starlette(routes=routes)
    expected = GET | {"route": "/a/{x}/b/{id:int}"}
    assert call_asgi(inprof.asgi.Middleware(app), "/a/1/b/2") == [expected]
    assert call_asgi(app, "/a/1/b/2") == [{}]
