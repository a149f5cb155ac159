"""The processes that do the work, each with a profiler or without."""

import contextlib
import ctypes
import json
import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self
from urllib.request import ProxyHandler, build_opener

from measuring import build_instruments

from . import receiver
from .tools import Tool

HERE = Path(__file__).parent
CORES = sorted(os.sched_getaffinity(0))[:2]
PATIENCE = 60
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")},
    "INSTRUMENTS": str(build_instruments()),
    "RECEIVER": receiver.start(),
}


class Turn(NamedTuple):
    """In seconds. For a server, the first two are for one request."""

    wall: float
    cpu: float
    handler: float = 0
    p99: float = 0
    requests: int = 1


def cpu_of(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


class Subject:
    pid: int

    def __init__(self, tool: Tool, rate: int) -> None:
        self.tool, self.rate = tool, rate
        self.cleanup = contextlib.ExitStack()
        self.directory = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        order = {"tool": tool.inside, "rate": rate, "directory": str(self.directory)}
        self.order = json.dumps(order | {"cores": CORES})
        self.samplers: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        with self.cleanup as on_failure:
            self.pid = self.connect()
            self.attach()
            self.cleanup = on_failure.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()

    def launch(self, command: list[str], **more: object) -> subprocess.Popen[bytes]:
        log = self.cleanup.enter_context((self.directory / "log").open("ab"))
        command = ["setpriv", "--pdeathsig", "TERM", *command]
        process = subprocess.Popen(command, cwd=self.directory, stdout=log, stderr=log, **more)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.terminate)
        return process

    def attach(self) -> None:
        if self.tool.program:
            command = self.tool.command(self.pid, self.rate)
            self.samplers.append(self.launch(command, env=ENVIRONMENT))
            time.sleep(0.5)  # none tells when it has begun

    def processes(self) -> list[int]:
        return [self.pid, *(sampler.pid for sampler in self.samplers)]

    def cpu(self) -> float:
        return sum(map(cpu_of, self.processes()))

    def mebibytes(self) -> float:
        pages = (int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in self.processes())
        return sum(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def connect(self) -> int:
        """Start the profiler inside, if there is one, and give the pid."""
        raise NotImplementedError

    def turn(self) -> Turn:
        raise NotImplementedError

    def stop_inside(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Afterwards the profile is in the directory."""
        for sampler in self.samplers:
            sampler.send_signal(signal.SIGINT)
            sampler.wait(PATIENCE)
        self.stop_inside()
        while receiver.uploads:
            (self.directory / f"{len(receiver.uploads)}.pb").write_bytes(receiver.uploads[-1])
            receiver.uploads.pop()


@contextlib.contextmanager
def host(tool: Tool, program: str, **variables: str) -> Iterator[subprocess.Popen[str]]:
    script = next((HERE / tool.language).glob("host.*"))
    command = [tool.interpreter, script, program]
    environment = ENVIRONMENT | variables
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, env=environment) as process:
        yield process


class Job(Subject):
    """A fork of the host, so that it and its twin have one layout in memory."""

    def __init__(self, tool: Tool, rate: int, host: subprocess.Popen[str]) -> None:
        super().__init__(tool, rate)
        self.host = host

    def connect(self) -> int:
        with socket.create_server(str(self.directory / "driver"), family=socket.AF_UNIX) as door:
            door.settimeout(PATIENCE / 4)
            print(self.order, file=self.host.stdin, flush=True)
            connection = self.cleanup.enter_context(door.accept()[0])
        connection.settimeout(PATIENCE)
        self.line = self.cleanup.enter_context(connection.makefile("rwb"))
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack("3i", peer)[0])

    def say(self, word: bytes) -> bytes:
        self.line.write(word)
        self.line.flush()
        return self.line.readline()

    def turn(self) -> Turn:
        return Turn(*(int(word) / 1e9 for word in self.say(b"t").split()))

    def stop_inside(self) -> None:
        self.say(b"s")


class Server(Subject):
    """One worker with one thread, on the first core."""

    def __init__(self, tool: Tool, rate: int) -> None:
        super().__init__(tool, rate)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{address}/"
        if tool.language == "python":
            arguments = f"-m gunicorn -b {address} --no-control-socket app:application --pythonpath"
            last = HERE / "python"
        else:
            arguments, last = (
                f"-S puma -t 1:1 -e production -b tcp://{address}",
                HERE / "ruby/app.ru",
            )
        command = ["taskset", "-c", str(CORES[0]), str(tool.interpreter), *arguments.split()]
        self.launch([*command, str(last)], env=ENVIRONMENT | {"ORDER": self.order})

    def connect(self) -> int:
        return self.ask("start")

    def ask(self, path: str) -> int:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return int(build_opener(ProxyHandler({})).open(self.url + path, None, 60).read())
            except OSError as error:
                refused = isinstance(getattr(error, "reason", None), ConnectionRefusedError)
                if not refused or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def turn(self) -> Turn:
        before = cpu_of(self.pid)
        command = ["wrk", "-t1", "-c2", "-d1s", "--latency", self.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as load:
            time.sleep(0.06)  # it then stops at a tenth of a second, which is its least
            load.send_signal(signal.SIGINT)
            said = load.communicate()[0]
        if load.returncode:
            raise subprocess.CalledProcessError(load.returncode, command)
        number, unit = re.findall(r"99% +([\d.]+)(\w+)", said)[0]
        p99 = float(number) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit]
        requests = int(re.findall(r"(\d+) requests in", said)[0])
        wall = 1 / float(re.findall(r"Requests/sec: +([\d.]+)", said)[0])
        return Turn(wall, (cpu_of(self.pid) - before) / requests, 0, p99, requests)

    def stop_inside(self) -> None:
        self.ask("stop")
