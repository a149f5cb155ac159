"""Measures what pushing adds to a busy process at 100 Hz, beside one that only records."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import cells, heading
from receiver import Receiver, make_tls, uploader_of

SECONDS = 60

# Twenty routes, each with 20 stacks about 60 frames deep.
HOST = """
import random, sys, time, inprof
from measuring import at_depth
chains = []
for route in range(20):
    for i in range(20):
        exec(f"def f{route}_{i}(n): return f{route}_{i + 1}(n - 1) if n else sum(range(20000))")
    chains.append(eval(f"f{route}_0"))
def serve():
    while time.monotonic() < end:
        with inprof.tag(route=(route := random.randrange(20))):
            chains[route](random.randrange(20))
    return 0
end = time.monotonic() + float(sys.argv[1])
inprof.start()
at_depth(50, serve)
print(inprof.stats()["overhead"] / inprof.stats()["duration"])
"""


def start(directory: Path, **variables: str) -> subprocess.Popen[str]:
    environment = os.environ | {"INPROF_OUTPUT": f"{directory}/", "no_proxy": "*", **variables}
    command = [sys.executable, "-c", HOST, str(SECONDS + 17)]
    return subprocess.Popen(
        command, env=environment, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True
    )


def cpu_of(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # the process's CPU clock


def measure(directory: Path, *, is_secure: bool) -> None:
    tls = make_tls(directory) if is_secure else None
    with Receiver(tls=tls, delay=0.5).listen() as server:
        trust = tls.certificate if tls else {}
        pushing = start(directory / "on", INPROF_SERVER=server.url, INPROF_SERVICE="a", **trust)
        recording = start(directory / "off")
        time.sleep(15)
        uploader = uploader_of(directory / "on")
        first = cpu_of(uploader)
        time.sleep(SECONDS)
        share = (cpu_of(uploader) - first) / SECONDS
        memory = Path(f"/proc/{uploader}/status").read_text().split("RssAnon:")[1].split()[0]
        inside, floor = (float(process.communicate()[0]) for process in (pushing, recording))
    size = sum(len(request.body) for request in server.requests) / len(server.requests)
    cells(
        "HTTPS" if tls else "HTTP",
        f"{share:.3%}",
        f"{inside:.3%} against {floor:.3%}",
        f"{first * 1000:.0f} ms",
        f"{int(memory) / 1024:.1f} MiB",
        f"{size / 1024:.0f} KiB",
    )


def main() -> None:
    heading(
        "",
        "the uploader, of a core (target 0.1%)",
        "the drain thread",
        "its start and first window",
        "its own memory",
        "a request",
    )
    for is_secure in (False, True):
        with tempfile.TemporaryDirectory() as directory:
            measure(Path(directory), is_secure=is_secure)


if __name__ == "__main__":
    main()
