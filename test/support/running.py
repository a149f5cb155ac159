"""Processes that go on while a test looks at them."""

import contextlib
import os
import re
import time
from pathlib import Path

NOBODY = 65534  # This is the id of the user and of the group `nobody`.


def wait_until(condition, what, timeout=60):
    """Gives the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def is_armed(pid):
    """Whether it has a timer, a perf event or a recording."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    timers = Path(f"/proc/{pid}/timers")
    has_timer = timers.exists() and "signal: 27/" in timers.read_text()
    return "perf_event" in maps or ".live" in maps or has_timer


def holdings(pid):
    """Its threads of ours, its mappings, and its memory in MiB."""
    names = []
    for task in os.listdir(f"/proc/{pid}/task"):
        try:
            names.append(Path(f"/proc/{pid}/task/{task}/comm").read_text().strip())
        except OSError:
            continue
    return (
        sorted(name for name in names if name.startswith("inprof")),
        Path(f"/proc/{pid}/maps").read_text().count("\n"),
        int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024,
    )


def is_asleep(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("S")


def address_of(pid):
    """Where it listens while it stands by."""
    return f"\0inprof/1/{os.stat('/proc/self/ns/pid').st_ino}/{pid}"


def is_listening(pid):
    name = address_of(pid).replace("\0", "@")
    return bool(re.search(f" 00010000 .* {name}\n", Path("/proc/net/unix").read_text("latin-1")))


def work_directory_of(pid):
    """The directory into which that `inprof attach` has processes record, if it has made one."""
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            if (path := link.readlink()).name.startswith("inprof-attach-"):
                return path
    return None
