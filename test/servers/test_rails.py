"""The Railtie tags requests by controller and action, whether inprof or Rails is loaded first."""

import json

import pytest
from ruby_support import RUN, START, Traffic, start_puma
from support import request

import inprof

ROUTES = {"heavy": "pages#heavy", "medium": "live#medium", "light": "admin/users#light"}


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"launcher": RUN}, id="run"),
        pytest.param({"config": START, "workers": 2}, id="config", marks=pytest.mark.release),
    ],
)
def test_routes_are_exact_when_inprof_is_loaded_before_rails(serve, tmp_path, options):
    server = start_puma(serve, tmp_path, "rails.ru", **options)
    traffic = Traffic(ROUTES).send(server)
    server.stop()
    traffic.check(inprof.load(tmp_path / "out.inprof"))


def test_the_route_is_the_controller_and_action(serve, tmp_path):
    server = start_puma(serve, tmp_path, "rails.ru")

    def tags(path, headers=()):
        return json.loads(request(server.port, path, headers=headers)[1])

    def get(route):
        return {"method": "GET", "route": route}

    assert tags("/users/7") == get("admin/users#show")
    assert tags("/filtered/7") == get("pages#filtered")
    assert tags("/stream/7", {"X-Tenant": "acme"}) == get("live#show") | {"tenant": "acme"}
    assert tags("/anything/7") == get("anything#action_missing")
    assert tags("/pages/unknown") == {"method": "GET"}
    assert tags("/nowhere/7") == {"method": "GET"}
    assert tags("/actions") == ["actions", "filtered", "heavy"]  # The hook adds none.
