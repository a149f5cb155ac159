"""Stands in, on loopback, for the servers to which profilers upload."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from receiver import fields

uploads: list[bytes] = []  # of pprof


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.endswith("/Push"):
            request = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
            samples = (sample for series in fields(request)[1] for sample in fields(series)[2])
            uploads.extend(profile for sample in samples for profile in fields(sample)[1])
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def start() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
