"""Stands in for a Pyroscope server on loopback, and holds pushes to its default limits."""

import collections
import contextlib
import gzip
import json
import os
import re
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HOST = "127.0.0.1"
ENDPOINT = "/push.v1.PusherService/Push"
CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
WALL = "wall:wall:nanoseconds:wall:nanoseconds"
AWAIT = "wall:await:nanoseconds:wall:nanoseconds"
OBJECTS = "memory:alloc_objects:count:space:bytes"
SPACE = "memory:alloc_space:bytes:space:bytes"
SAMPLES = "process_cpu:samples:count:cpu:nanoseconds"
TYPES = {"cpu": CPU, "wall": WALL, "await": AWAIT, "alloc_objects": OBJECTS, "alloc_space": SPACE}

Request = collections.namedtuple("Request", "time path headers body answer")
Row = collections.namedtuple("Row", "stack labels values")  # the stack is root first


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def fields(message):
    found, at = collections.defaultdict(list), 0
    while at < len(message):
        key, at = varint(message, at)
        value, at = varint(message, at)
        if key & 7 == 2:
            value, at = message[at : at + value], at + value
        found[key >> 3].append(value)
    return found


def numbers(message):
    return collections.defaultdict(int, {key: last for key, (*_, last) in fields(message).items()})


def packed(data):
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


class Push:
    """One request. Whatever the server would reject, drop or cut is a ValueError."""

    def __init__(self, body):
        (series,) = map(fields, fields(gzip.decompress(body))[1])
        self.labels = {n[1].decode(): n[2].decode() for n in map(numbers, series[1])}
        (raw,) = (numbers(sample)[1] for sample in series[2])
        profile = fields(raw)
        text = [string.decode() for string in profile[6]]
        self.time = profile[9][0] / 1e9
        types = [f"{text[n[1]]}:{text[n[2]]}" for n in map(numbers, profile[1] + profile[11])]
        types = [f"{self.labels['__name__']}:{name}:{types[-1]}" for name in types[:-1]]
        functions = {n[1]: text[n[2]] for n in map(numbers, profile[5])}
        names = {n[1]: functions[numbers(n[4])[1]] for n in map(numbers, profile[4])}
        self.rows = []
        for sample in map(fields, profile[2]):
            labels = [(text[n[1]], text[n[2]]) for n in map(numbers, sample[3])]
            stack = [names[location] for location in packed(sample[1][0])][::-1]
            self._check_sample(labels, stack)
            values = dict(zip(types, packed(sample[2][0]), strict=True))
            self.rows.append(Row(stack, dict(labels), values))
        self._demand(len(raw) < 2e6 and 0 < len(self.rows) <= 16000, "the profile's size")
        self._demand(-3600 < self.time - time.time() < 600, "outside of ingestion window")
        is_delta = self.labels["__name__"] == "memory" and self.labels.get("__delta__") != "false"
        self._demand(not is_delta, "it would be taken for totals since the start")

    def _check_sample(self, labels, stack):
        keys = [key for key, _ in labels] + list(self.labels)
        self._demand(len(keys) == len(set(keys)) <= 30, f"the labels {keys}")
        self._demand(len(stack) <= 1000, "a stack's depth")
        for key, value in labels:
            self._demand(re.fullmatch(r"(?!__)[A-Za-z_]\w{0,1023}", key, re.ASCII), key)
            self._demand(0 < len(value.encode()) <= 2048, f"the value of {key}")

    @staticmethod
    def _demand(holds, what):
        if not holds:
            raise ValueError(what)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = receiver.answer(body)
        if answer == 200:
            answer = self.judge(body)
        receiver.requests.append(Request(time.monotonic(), self.path, self.headers, body, answer))
        if answer in ("hang", "close"):
            receiver.is_over.wait(60 if answer == "hang" else 0)
            self.close_connection = True
            return
        status, message, headers = answer if isinstance(answer, tuple) else (answer, "", {})
        text = json.dumps({"code": "unknown", "message": message}).encode() if message else b""
        time.sleep(receiver.delay)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    def judge(self, body):
        encoding = self.headers["Content-Type"], self.headers["Content-Encoding"]
        if not self.path.endswith(ENDPOINT) or encoding != ("application/proto", "gzip"):
            return 415
        try:
            self.server.receiver.pushes.append(Push(body))
        except ValueError as error:
            return 400, str(error), {}
        return 200

    def log_message(self, *_):
        pass


class Receiver(contextlib.AbstractContextManager):
    """Refuses connections until `listen`.

    `answer` takes a body, and gives a status, (status, message, headers), "hang" or "close".
    """

    def __init__(self, answer=lambda _: 200, delay=0, tls=None):
        self.answer, self.delay = answer, delay
        self.requests, self.pushes, self.is_over = [], [], threading.Event()
        self._server = ThreadingHTTPServer((HOST, 0), Handler, bind_and_activate=False)
        self._server.receiver, self._server.handle_error = self, lambda *_: None
        self._server.allow_reuse_address = False  # or two that do not listen yet may share a port
        self._server.server_bind()
        self._tls, self._is_listening = tls, False
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self._server.server_port}"

    def listen(self):
        self._server.server_activate()
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self._is_listening = True
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_over.set()
        if self._is_listening:
            self._server.shutdown()
        self._server.server_close()

    @property
    def rows(self):
        return [row for push in self.pushes for row in push.rows]

    def totals(self, key, type=CPU):
        sums = collections.Counter()
        for row in self.rows:
            sums[row.labels.get(key)] += row.values.get(type, 0)
        return +sums


class Tunnel(contextlib.AbstractContextManager):
    """A proxy that takes one CONNECT, to a port of this machine."""

    def __init__(self):
        self._listener, self.head = socket.create_server((HOST, 0)), b""
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        client, _ = self._listener.accept()
        self.head = client.recv(65536)
        server = socket.create_connection((HOST, int(self.head.split()[1].split(b":")[1])))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        threading.Thread(target=self._copy, args=(server, client), daemon=True).start()
        self._copy(client, server)

    @staticmethod
    def _copy(source, target):
        with source, contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def __exit__(self, *_):
        self._listener.close()


def make_tls(directory):
    """A context for a server, with the variables that make a client trust it as `certificate`."""
    key, certificate = directory / "key.pem", directory / "certificate.pem"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.certificate = {"SSL_CERT_FILE": str(certificate), "CURL_CA_BUNDLE": ""}
    return context


def recorded(profile, key, type="cpu"):
    """The like of Receiver.totals."""
    sums = collections.Counter()
    for sample in profile.samples():
        sums[sample.tags.get(key)] += sample.values.get(type, 0)
    return +sums


def uploader_of(directory):
    """The pid of the process that holds the tally in that directory, or None."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_bytes() == b"inprof-uploader\n" and any(
                directory in file.parents and ".tally" in file.name for file in open_files(pid)
            ):
                return int(pid)
    return None


def open_files(pid):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # It has been closed meanwhile.
            yield link.readlink()
