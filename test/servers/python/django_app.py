"""A sync view, for WSGI and for ASGI. This module is its URLconf."""

import work
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path


def view(request, name, id):
    return HttpResponse(work.half(name) + work.half(name))


urlpatterns = [path(f"{name}/<int:id>", view, {"name": name}) for name in work.MARKS]
settings.configure(
    ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], MIDDLEWARE=["inprof.django.Middleware"]
)
app, asgi_app = get_wsgi_application(), get_asgi_application()
