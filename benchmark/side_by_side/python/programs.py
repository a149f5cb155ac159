"""The work. Each function prepares a program, and returns one piece of it."""

import contextlib
import runpy
from collections.abc import Callable
from importlib import resources
from typing import Any

Piece = Callable[[], object]

# A profiler that has tags puts its own here.
tag: Callable[[str], Any] = contextlib.nullcontext

PAGES = {
    "base": "<title>{% block title %}{% endblock %}</title>{% block body %}{% endblock %}",
    "row": """<tr class="{% cycle 'odd' 'even' %}"><td>{{ item.name|title|truncatechars:12 }}
        <td>{{ item.price|floatformat:2 }}<td>{% if item.tags %}{{ item.tags|join:", " }}
        {% else %}none{% endif %}""",
    "page": """{% extends "base" %}{% block title %}{{ items|length }} items{% endblock %}
        {% block body %}{% for item in items %}{% include "row" %}{% endfor %}{% endblock %}""",
}


def django() -> Callable[[], str]:
    import django
    from django.conf import settings
    from django.template import Context, Engine

    settings.configure()
    django.setup()
    page = Engine(loaders=[("django.template.loaders.locmem.Loader", PAGES)]).get_template("page")
    items = [{"name": f"item <{i}>", "price": i / 3, "tags": "abc"[: i % 4]} for i in range(10)]
    return lambda: page.render(Context({"items": items}))


def from_pyperformance(name: str) -> dict[str, Any]:
    folder = resources.files("pyperformance") / "data-files" / "benchmarks" / f"bm_{name}"
    return runpy.run_path(str(folder / "run_benchmark.py"))


def richards() -> Piece:
    scheduler = from_pyperformance("richards")["Richards"]()
    return lambda: scheduler.run(1)


def deltablue() -> Piece:
    solve = from_pyperformance("deltablue")["delta_blue"]
    return lambda: solve(100)


def raytrace() -> Piece:
    render = from_pyperformance("raytrace")["bench_raytrace"]
    return lambda: render(1, 20, 20, None)


def truth() -> Piece:
    """Two chains of calls, each under its own tag, that take turns every few microseconds."""
    scope: dict[str, Any] = {"__name__": "truth"}
    for route, depth in ("cart", 8), ("search", 12):
        for level in range(depth):
            call = f"{route}_{level + 1}()" if level + 1 < depth else "pass"
            source = f"def {route}_{level}():\n for _ in range(100): pass\n {call}"
            exec(compile(source, "truth.py", "exec"), scope)

    def both_routes() -> None:
        with tag("cart"):
            scope["cart_0"]()
        with tag("search"):
            scope["search_0"]()

    return both_routes
