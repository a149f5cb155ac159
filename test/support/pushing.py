"""Sees the processes of the fixture `host` to their end."""

import json
import time

import inprof
from receiver import TYPES, recorded, uploader_of
from running import wait_until

# More rounds than any test needs. A workload that is never told still ends.
UNTIL_TOLD = 1500

SHORT_WINDOW = 0.2


def timing(**seconds):
    """The private variables that set `window`, `answer` and `finish`: see push/timing.h."""
    return {f"_INPROF_PUSH_{k.upper()}_MS": str(round(v * 1000)) for k, v in seconds.items()}


SHORT = timing(window=SHORT_WINDOW)

# On crowded cores, the usual time limits would lose a window now and then.
PATIENT = timing(answer=60, finish=8)


def finish(process, status=0):
    """Gives its report, with its stderr and how long its exit took until that had closed."""
    out, errors = process.communicate(timeout=150)
    assert process.returncode == status, errors
    report = json.loads(out) if out else {"ended": time.monotonic()}
    return report | {"errors": errors, "exit": time.monotonic() - report["ended"]}


def tell_enough(process):
    (process.directory / "enough").touch()
    return finish(process)


def end_daemon(process):
    (process.directory / "daemon-enough").touch()
    wait_until(lambda: not uploader_of(process.directory), "the uploader's end")


def wait_for_rounds(process, count):
    """Until it has ended that many more."""
    file = process.directory / "rounds"
    file.touch()
    wanted = file.stat().st_size + count
    wait_until(lambda: file.stat().st_size >= wanted, "the host's work")


def check_totals(receiver, process, types=("cpu",)):
    profile = inprof.load(process.output)
    for name in types:
        assert receiver.totals("route", TYPES[name]) == recorded(profile, "route", name) != {}
