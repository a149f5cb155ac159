"""Starts real servers on loopback, loads them, and judges their profiles, in either language."""

import collections
import concurrent.futures
import http.client
import os
import random
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field

from running import wait_until

HOST = "127.0.0.1"
PATIENCE = 60  # seconds; a busy machine may take that long to boot a framework

# It shares the server's group, so the group's id stays ours until it kills the group. It does so
# when its time is up or its input closes, as that does if pytest dies.
WATCHDOG = 'trap "" HUP INT QUIT TERM USR1 USR2; read -rt "$0"; kill -KILL 0'


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Server:
    """A command in a process group of its own. {port} in an argument becomes a free port."""

    def __init__(self, command, directory, env=(), lifetime=180):
        self.port = free_port()
        self._log = directory / f"server-{self.port}.log"
        environment = {k: v for k, v in os.environ.items() if not k.startswith("INPROF_")}
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word).replace("{port}", str(self.port)) for word in command],
                cwd=directory,
                env=environment | {name: str(value) for name, value in dict(env).items()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.pid = self.process.pid
        self._watchdog = subprocess.Popen(
            ["bash", "-c", WATCHDOG, str(lifetime)], stdin=subprocess.PIPE, process_group=self.pid
        )

    @property
    def log(self):
        """Its stdout and stderr so far."""
        return self._log.read_text(errors="replace")

    def wait_until(self, condition, what):
        def is_done():
            value = condition()
            assert value or self.process.poll() is None, f"it ended before {what}:\n{self.log}"
            return value

        return wait_until(is_done, what)

    def wait_for_log(self, text, times=1):
        self.wait_until(lambda: self.log.count(text) >= times, f"{text!r} in its log")
        return self

    def wait_for_port(self):
        def is_listening():
            with socket.socket() as probe:
                return probe.connect_ex((HOST, self.port)) == 0

        self.wait_until(is_listening, "its port to open")
        return self

    def stop(self, number=signal.SIGTERM):
        """Signals the first process alone, and gives its exit status."""
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def close(self):
        """Kills whatever is left of the group."""
        self._watchdog.stdin.close()
        self._watchdog.wait(PATIENCE)
        self.process.wait(PATIENCE)


def request(port, path, method="GET", headers=()):
    """Gives the status and the text of the body, over a connection of its own."""
    connection = http.client.HTTPConnection(HOST, port, timeout=PATIENCE)
    try:
        connection.request(method, path, headers={"Connection": "close", **dict(headers)})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@dataclass
class Load:
    bodies: list = field(default_factory=list)  # (path, text) of each answer with status 200
    failures: list = field(default_factory=list)  # (path, status or exception) of the others


def load(port, paths, clients=4, timeout=PATIENCE):
    """Requests each path once, in a shuffled order. Those left after `timeout` have failed."""
    paths, result, deadline = list(paths), Load(), time.monotonic() + timeout
    random.Random(0).shuffle(paths)

    def fetch(path):
        try:
            if time.monotonic() > deadline:
                raise TimeoutError("never sent")
            status, body = request(port, path)
        except (OSError, http.client.HTTPException) as error:
            result.failures.append((path, error))
        else:
            if status == 200:
                result.bodies.append((path, body))
            else:
                result.failures.append((path, status))

    with concurrent.futures.ThreadPoolExecutor(clients) as pool:
        list(pool.map(fetch, paths))
    return result


def check_routes(profile, marks, truth, key="route", points=2):
    """Checks the tags of routes that share all their code, but for one thin frame each.

    `marks` maps the end of that frame's name to the value that `key` must have under it. `truth`
    maps each value to the seconds spent under its mark, by the threads' own CPU clocks.
    Gives the samples that were judged.
    """
    judged, wrong, seconds = [], [], collections.Counter()
    for sample in profile.samples():
        names = [frame.name for frame in sample.stack]
        expected = {value for end, value in marks.items() for name in names if name.endswith(end)}
        if expected:
            judged.append(sample)
            seconds[sample.tags.get(key)] += sample.values["cpu"] / 1e9
            if expected != {sample.tags.get(key)}:
                wrong.append((expected, sample.tags, names[-3:]))
    assert judged, "no sample has any of the marks"

    found, spent = seconds.total(), sum(truth.values())
    error = max(abs(seconds[value] / found - truth[value] / spent) for value in truth) * 100
    figures = (
        f"{len(judged)} samples, {len(wrong)} wrong, shares off by {error:.2f} points, "
        f"{found / spent:.1%} of {spent:.2f} s"
    )
    print(figures)
    assert not wrong, f"{figures}: {wrong[:5]}"
    assert error <= points, f"{figures}: {dict(seconds)}, not {dict(truth)}"
    # Shares alone would not show a worker that is missing, or counted twice.
    assert 0.95 <= found / spent <= 1.05, figures
    return judged
