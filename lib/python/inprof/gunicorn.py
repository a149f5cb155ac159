"""A hook for gunicorn's configuration file: `from inprof.gunicorn import post_fork`.

It samples each worker, with the options in the INPROF_* variables. Unless the output is a
directory, or there is only a server to push to, the master merges the workers' recordings into one
file when it exits.
"""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import time

from . import Error, load, running, start

__all__ = ["post_fork"]

# The master imports this, so its workers agree on both.
_HOME = os.getcwd()
_STAMP = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def _file_of(master: int) -> str | None:
    if os.environ.get("INPROF_SERVER") and not os.environ.get("INPROF_OUTPUT"):
        return None
    name = os.environ.get("INPROF_OUTPUT") or f"inprof-{_STAMP}-{master}.inprof"
    path = os.path.join(_HOME, name)
    return None if path.endswith("/") or os.path.isdir(path) else path


def _parts_of(file: str, master: int) -> str:
    return f"{file}.parts-{_STAMP}-{master}/"


def post_fork(server: object, worker: object) -> None:
    """Start sampling this worker, unless it has inherited that."""
    if running():
        return
    master = getattr(server, "pid", None) or os.getppid()
    file = _file_of(master)
    try:
        start(_parts_of(file, master) if file else None)
    except Error as error:  # gunicorn would halt the whole server
        print(f"inprof: worker {os.getpid()} is not sampled: {error}", file=sys.stderr)


def _merge() -> None:
    # Workers inherit this hook, but no directory has their pid.
    file = _file_of(os.getpid())
    if not file or not os.path.isdir(parts := _parts_of(file, os.getpid())):
        return
    try:
        load(parts).save(file)
    except Error as error:
        print(f"inprof: {error}. The recording is kept in {parts}", file=sys.stderr)
    else:
        shutil.rmtree(parts, ignore_errors=True)
        print(f"inprof: wrote {file}", file=sys.stderr)


atexit.register(_merge)
