"""Serves Django's page under gunicorn. /start and /stop work the profiler."""

import contextlib
import os
from collections.abc import Callable
from typing import Any

import inside
import programs

render = programs.django()
running = contextlib.ExitStack()


def take_turn() -> str:
    return render()


def application(environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
    start_response("200 OK", [])
    if environ["PATH_INFO"] == "/":
        return [take_turn().encode()]
    if environ["PATH_INFO"] == "/start":
        running.enter_context(inside.start(os.environ["ORDER"]))
    else:
        running.close()
    return [b"%d" % os.getpid()]
