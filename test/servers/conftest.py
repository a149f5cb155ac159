"""Fixtures for the tests that start real servers."""

import contextlib

import pytest
from support import HOST, Server


@pytest.fixture
def serve(tmp_path):
    """Starts a Server in tmp_path, which ends with the test at the latest."""
    with contextlib.ExitStack() as cleanup:

        def start(*command, directory=tmp_path, **options):
            server = Server(command, directory, **options)
            cleanup.callback(lambda: print(server.log))  # pytest shows it if the test failed.
            cleanup.callback(server.close)
            return server

        yield start


@pytest.fixture
def redis(serve):
    """An empty Redis: its `url`, and its `port`."""
    server = serve("redis-server", "--bind", HOST, "--port", "{port}", "--save", "")
    server.url = f"redis://{HOST}:{server.port}/0"
    return server.wait_for_port()
