"""Starts a host that pushes and evaluates its input, in a directory that every user can reach."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import inprof
from pushing import PATIENT, SHORT
from receiver import Receiver, recorded
from running import wait_until


class Host:
    """The workload `evaluates_input`."""

    def __init__(self, process: subprocess.Popen[str], directory: Path, output: str) -> None:
        self.process, self.directory, self.output = process, directory, output

    def do(self, *lines: str) -> Any:
        """Gives the value of the last."""
        assert self.process.stdin and self.process.stdout
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
            assert answer, self.process.communicate()[1]
        return json.loads(answer)

    def finish(self) -> str:
        """Gives its stderr."""
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, errors
        return errors

    def helpers(self, name: str = "inprof-") -> dict[int, str]:
        """Gives the names of the living processes that inprof has started for it."""
        found = {}
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                own_name = Path(f"/proc/{pid}/comm").read_text().strip()
                mark = f"TMPDIR={self.directory}/".encode()
                if own_name.startswith(name) and mark in Path(f"/proc/{pid}/environ").read_bytes():
                    found[int(pid)] = own_name
        return found

    def uploader(self) -> int:
        return next(iter(wait_until(lambda: self.helpers("inprof-uploader"), "an uploader")))

    def recording(self) -> Path:
        """Gives the directory that it records into."""
        return next(self.directory.rglob(".*.uploader")).parent

    def check_totals(self, receiver: Receiver) -> None:
        profile = inprof.load(self.directory / self.output)
        assert receiver.totals("route") == recorded(profile, "route")


@contextlib.contextmanager
def start(
    interpreter: Any,
    environment: dict[str, str],
    server: Receiver,
    output: str,
    umask: int = 0o22,
) -> Iterator[Host]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        (directory / "tmp").mkdir()
        (directory / "tmp").chmod(0o1777)
        options = {"SERVER": server.url, "SERVICE": "shop", "OUTPUT": output, "RATE": "1000"}
        process = subprocess.Popen(
            interpreter.command_for("evaluates_input"),
            cwd=directory,
            env=PATIENT
            | SHORT
            | environment
            | {f"INPROF_{key}": value for key, value in options.items()}
            | {"TMPDIR": str(directory / "tmp")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            umask=umask,
        )
        host = Host(process, directory, output)
        try:
            yield host
        finally:
            process.kill()
            assert process.stdin
            process.stdin.close()  # which ends a daemon
            wait_until(lambda: not host.helpers(), "the end of inprof's processes")


def wait_for_route(receiver: Receiver, route: str) -> None:
    wait_until(lambda: route in receiver.totals("route"), f"a window with {route}")
