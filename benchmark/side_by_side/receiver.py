"""Stands in, on loopback, for the servers to which profilers upload."""

import gzip
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

uploads: list[bytes] = []  # of pprof


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def fields(message: bytes, number: int) -> Iterator[bytes]:
    """Of a protobuf message that has no numeric fields."""
    at = 0
    while at < len(message):
        key, at = varint(message, at)
        size, at = varint(message, at)
        if key >> 3 == number:
            yield message[at : at + size]
        at += size


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.endswith("/Push"):
            request = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
            samples = (sample for series in fields(request, 1) for sample in fields(series, 2))
            uploads.extend(profile for sample in samples for profile in fields(sample, 1))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def start() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
