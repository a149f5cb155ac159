"""Sinatra's routes are tagged by their patterns. test_puma.py holds them against samples."""

import json

from ruby_support import start_puma
from support import request


def test_the_route_is_the_pattern(serve, tmp_path):
    server = start_puma(serve, tmp_path, "sinatra.ru")

    def tags(path, method="GET", **headers):
        headers = {"X-" + name.replace("_", "-"): value for name, value in headers.items()}
        return json.loads(request(server.port, path, method, headers)[1])

    def get(route):
        return {"method": "GET", "route": route}

    assert tags("/users/7?page=2") == get("/users/:id")
    assert tags("/users/me") == get("/users/:id")  # An earlier route passes.
    assert tags("/files/a/b.txt") == get("/files/*.*")
    assert tags("/orders/12")["route"] in (r"\/orders\/(\d+)", r"/orders/(\d+)")
    assert tags("/stream/7") == get("/stream/:id")
    assert tags("/raises/7") == get("/raises/:id")
    assert tags("/calls/7") == [get("/users/:id"), get("/calls/:id")]
    assert tags("/nowhere/7") == {"method": "GET"}
    assert tags("/users/7", "DELETE") == {"method": "DELETE", "route": "/users/:id"}
    assert tags("/users/7", "POST", HTTP_Method_Override="DELETE")["method"] == "DELETE"
    assert tags("/users/7", Tenant="acme") == get("/users/:id") | {"tenant": "acme"}
    assert tags("/stream/7", Route="mine") == get("mine")
    assert tags("/users/7", Many="40", Tenant="acme").items() >= get("/users/:id").items()
