"""Django in process, under each middleware. This module is its URLconf."""

import io
import wsgiref.util

import django
import pytest
from calls import call_asgi, call_wsgi, environ_for, tags_now
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.wsgi import WSGIHandler
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.test import override_settings
from django.urls import include, path, re_path

import inprof
import inprof.asgi
import inprof.wsgi

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"])
django.setup()

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
OURS, SYNC_ONLY = "inprof.django.Middleware", f"{__name__}.sync_only"
GET = {"method": "GET"}
closed_under = []


def view(request, **_):
    return HttpResponse(tags_now())


async def async_view(request, **_):
    return HttpResponse(tags_now())


def parts():
    try:
        yield tags_now()
        yield tags_now()
    finally:
        closed_under.append(inprof.current_tags())


async def async_parts():
    for part in parts():
        yield part


def sync_only(get_response):
    return lambda request: get_response(request)


def tenant_of(request):
    return {"tenant": request.path.split("/")[2], "route": "mine"}


handler404 = view
urlpatterns = [
    path("users/<int:id>", view),
    path("async/<int:id>", async_view),
    path("shop/", include([re_path(r"^items/(?P<name>\w+)$", view)])),
    path("stream/<id>", lambda request, id: StreamingHttpResponse(parts())),
    path("async-stream/<id>", lambda request, id: StreamingHttpResponse(async_parts())),
    path("file", lambda request: FileResponse(io.BytesIO(b"text"))),
]


@pytest.mark.parametrize("protocol", ["wsgi", "asgi"])
@pytest.mark.parametrize(
    ("entries", "is_wrapped"),
    [
        ([OURS], False),
        ([OURS, SYNC_ONLY], False),
        ([SYNC_ONLY, OURS], False),
        ([], True),
        ([SYNC_ONLY], True),
        ([OURS], True),
    ],
)
def test_routes(protocol, entries, is_wrapped):
    with override_settings(MIDDLEWARE=entries):
        app, call = (WSGIHandler(), call_wsgi) if protocol == "wsgi" else (ASGIHandler(), call_asgi)
    if is_wrapped:
        app = getattr(inprof, protocol).Middleware(app)
    assert call(app, "/users/7") == [GET | {"route": "/users/<int:id>"}]
    assert call(app, "/async/7") == [GET | {"route": "/async/<int:id>"}]
    assert call(app, "/shop/items/hat") == [GET | {"route": r"/shop/items/(?P<name>\w+)"}]
    assert call(app, "/stream/7") == [GET | {"route": "/stream/<id>"}] * 2
    assert call(app, "/async-stream/7") == [GET | {"route": "/async-stream/<id>"}] * 2
    assert call(app, "/nowhere", "XYZZY") == [{"method": "OTHER"}]


@pytest.mark.parametrize("setting", [tenant_of, f"{__name__}.tenant_of"])
def test_the_setting_adds_tags(setting, capfd):
    with override_settings(MIDDLEWARE=[OURS], INPROF_REQUEST_TAGS=setting):
        app = WSGIHandler()
    assert call_wsgi(app, "/users/7") == [GET | {"route": "mine", "tenant": "7"}]
    assert call_wsgi(app, "/short") == call_wsgi(app, "/short") == [GET]
    assert capfd.readouterr().err.count("INPROF_REQUEST_TAGS failed") == 1


@override_settings(MIDDLEWARE=[OURS])
def test_an_abandoned_stream_cleans_up_under_its_tags():
    body = WSGIHandler()(environ_for("/stream/7"), lambda *_: None)
    next(iter(body))
    closed_under.clear()
    body.close()
    assert closed_under == [GET | {"route": "/stream/<id>"}]


@override_settings(MIDDLEWARE=[OURS])
def test_a_file_still_goes_to_the_file_wrapper():
    environ = environ_for("/file") | {"wsgi.file_wrapper": wsgiref.util.FileWrapper}
    body = WSGIHandler()(environ, lambda *_: None)
    assert isinstance(body, wsgiref.util.FileWrapper)
    assert list(body) == [b"text"]
