"""Sees the processes of the fixture `host` to their end."""

import json
import time

import inprof
from receiver import TYPES, recorded


def finish(process, status=0):
    """Gives its report, with its stderr and how long its exit took until that had closed."""
    out, errors = process.communicate(timeout=150)
    assert process.returncode == status, errors
    report = json.loads(out) if out else {"ended": time.monotonic()}
    return report | {"errors": errors, "exit": time.monotonic() - report["ended"]}


def tell_enough(process):
    (process.directory / "enough").touch()
    return finish(process)


def check_totals(receiver, process, types=("cpu",)):
    profile = inprof.load(process.output)
    for name in types:
        assert receiver.totals("route", TYPES[name]) == recorded(profile, "route", name) != {}
