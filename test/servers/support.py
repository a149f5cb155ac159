"""Starts real servers on loopback, loads them, and judges their profiles, in either language."""

import collections
import concurrent.futures
import http.client
import math
import os
import random
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field

from intervals import effective_count, weights_of
from running import wait_until

HOST = "127.0.0.1"
PATIENCE = 60  # seconds; a busy machine may take that long to boot a framework
RATE = 5000

# It shares the server's group, so the group's id stays ours until it kills the group. It does so
# when its time is up or its input closes, as that does if pytest dies.
WATCHDOG = 'trap "" HUP INT QUIT TERM USR1 USR2; read -rt "$0"; kill -KILL 0'


def reserve_port():
    """While this socket is open, only a server that asks for its port by number can get it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder


class Server:
    """A command in a process group of its own. {port} in an argument becomes a free port."""

    def __init__(self, command, directory, env=(), lifetime=600):
        self._reservation = reserve_port()
        self.port = self._reservation.getsockname()[1]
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
        self._reservation.close()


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


def check_tags(samples, marks, key="route"):
    """Checks the tags of routes that share all their code, but for one thin frame each.

    `marks` maps the end of that frame's name to the value that `key` must have under it.
    Gives the samples that were judged.
    """
    judged, wrong = [], []
    for sample in samples:
        names = [frame.name for frame in sample.stack]
        expected = {value for end, value in marks.items() for name in names if name.endswith(end)}
        if expected:
            judged.append(sample)
            if expected != {sample.tags.get(key)}:
                wrong.append((expected, sample.tags, names[-3:]))
    assert not wrong, f"{len(wrong)} of {len(judged)} samples are wrong: {wrong[:5]}"
    assert {sample.tags[key] for sample in judged} == set(marks.values())
    return judged


def check_workers(samples, accounts):
    """Checks that each worker was followed, and only once.

    An account is a route, a pid, and the seconds that a thread's own clock gave for that work.
    """
    truth = collections.Counter()
    for _, pid, seconds in accounts:
        truth[pid] += seconds
    assert {sample.pid for sample in samples} == truth.keys()
    for pids in [set(truth), *({pid} for pid in truth)]:
        weights = weights_of(sample for sample in samples if sample.pid in pids)
        found, spent = sum(weights), sum(truth[pid] for pid in pids)
        figures = f"{pids}: {len(weights)} samples hold {found:.3f} s of {spent:.3f} s"
        print(figures)
        # Luck goes past five deviations less than once in a million.
        deviation = math.sqrt(max(found, spent) * found / effective_count(weights))
        assert abs(found - spent) <= 0.05 * spent + 5 * deviation, figures
