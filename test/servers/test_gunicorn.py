"""Each way to start, under each kind of worker, through each event of a worker's life."""

import concurrent.futures
import itertools
import os
import re
import signal

import pytest
from python_apps import BIN, ENV, ROUNDS, cases, check, send
from support import HOST, load

import inprof

HOOK = "from inprof.gunicorn import post_fork"
BY_HAND = 'import inprof\ndef post_fork(server, worker): inprof.start(output="profiles/")'
IN_MASTER = 'import inprof\ndef on_starting(server): inprof.start(output="cpu.inprof")'
READY = 'def post_worker_init(worker): worker.log.info("Ready %d", worker.pid)'

# The configuration, INPROF_OUTPUT, and the one name that the profile must then have.
STARTS = {
    "hook-directory": (HOOK, "profiles/", "profiles"),
    "hook-file": (HOOK, "cpu.inprof", "cpu.inprof"),
    "hook-unset": (HOOK, "", "inprof-*.inprof"),
    "by-hand": (BY_HAND, "", "profiles"),
    "master": (IN_MASTER, "", "cpu.inprof"),
    "run": ("", "", "cpu.inprof"),
    "run-and-hook": (HOOK, "", "cpu.inprof"),
}
UVICORN = "--worker-class=uvicorn_worker.UvicornWorker"
WORKERS = {
    "sync": ["django_app:app"],
    "gthread": ["--worker-class=gthread", "--threads=4", "flask_app:app"],
    "gevent": ["--worker-class=gevent", "flask_app:app"],
    "uvicorn": [UVICORN, "fastapi_app:app"],
    "uvicorn-django": [UVICORN, "django_app:asgi_app"],
}
KINDS = ["sync", "gthread", "gevent", "uvicorn"]


class Gunicorn:
    def __init__(self, serve, directory, start, worker, *arguments, workers=2):
        configuration, output, self._name = STARTS[start]
        self._directory, self._worker, self._workers = directory, worker, workers
        (directory / "gunicorn.conf.py").write_text(f"{configuration}\n{READY}\n")
        runner = [BIN / "inprof", "run", "-o", self._name, "--"] if start.startswith("run") else []
        self.server = serve(
            *runner,
            BIN / "gunicorn",
            f"--bind={HOST}:{{port}}",
            f"--workers={workers}",
            "--no-control-socket",
            *arguments,
            *WORKERS[worker],
            env=ENV | {"INPROF_OUTPUT": output},
        )
        self.server.wait_for_log("Ready", workers)

    def pids(self, after="Ready"):
        return [int(pid) for pid in re.findall(rf"{after} \(?(\d+)", self.server.log)]

    def ready_workers(self):
        return {pid for pid in self.pids() if os.path.exists(f"/proc/{pid}")}

    def hang_up(self):
        """Replaces the workers, and waits until the old ones have gone."""
        old = self.pids()[-2:]
        count = len(self.pids())
        os.kill(self.pids(after=r"Listening at: \S+")[0], signal.SIGHUP)
        self.server.wait_for_log("Ready", count + 2)
        self.server.wait_until(lambda: self.ready_workers().isdisjoint(old), "the workers' end")

    def stop(self):
        """Gives the profile's path. No part of it may be left elsewhere."""
        # A worker that is still booting may miss the signal.
        self.server.wait_until(lambda: len(self.ready_workers()) >= self._workers, "its workers")
        assert self.server.stop() == 0
        assert "Traceback" not in self.server.log
        ours = {"gunicorn.conf.py", "__pycache__", f"server-{self.server.port}.log"}
        left = [path for path in self._directory.iterdir() if path.name not in ours]
        assert len(left) == 1 and left[0].match(self._name), left
        return left[0]

    def check(self, accounts):
        pattern = "/{}/{{id}}" if self._worker == "uvicorn" else "/{}/<int:id>"
        return {sample.pid for sample in check(self.stop(), accounts, pattern)}


@pytest.fixture
def gunicorn(serve, tmp_path):
    return lambda *arguments, **options: Gunicorn(serve, tmp_path, *arguments, **options)


def each_start(*covering):
    """Each way to start with one kind of worker, so that each kind comes up too."""
    return cases(zip(STARTS, itertools.cycle(KINDS)), covering)


@pytest.mark.parametrize(
    ("start", "worker", "loading"),
    cases(
        [
            *itertools.product(STARTS, KINDS, ["preload", "lazy"]),
            ("hook-directory", "uvicorn-django", "lazy"),
        ],
        [
            ("hook-directory", "gevent", "lazy"),
            ("hook-file", "uvicorn", "preload"),
            ("run", "gthread", "lazy"),
        ],
    ),
)
def test_routes(gunicorn, start, worker, loading):
    running = gunicorn(start, worker, *["--preload"] * (loading == "preload"))
    running.check(send(running.server))


@pytest.mark.parametrize(("start", "worker"), each_start(("hook-unset", "gevent")))
def test_recycled_workers(gunicorn, start, worker):
    # All but the sync worker drop connections as they retire, so each gets its quota and no more.
    running = gunicorn(start, worker, "--preload", f"--max-requests={ROUNDS}", workers=1)
    accounts = ""
    for generation in range(3):
        accounts += send(running.server, ROUNDS // 3)
        running.server.wait_for_log("Ready", generation + 2)
    assert len(running.check(accounts)) == 3


@pytest.mark.parametrize(("start", "worker"), each_start())
def test_hang_up(gunicorn, start, worker):
    running = gunicorn(start, worker)
    accounts = send(running.server, ROUNDS // 2)
    running.hang_up()
    accounts += send(running.server, ROUNDS // 2)
    assert running.check(accounts) & set(running.pids()[2:])


@pytest.mark.parametrize("start", cases([(start,) for start in STARTS], [("master",)]))
def test_workers_come_and_go_under_load(gunicorn, start):
    running = gunicorn(start, "sync", "--preload", "--max-requests=10")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        accounts = pool.submit(send, running.server)
        running.server.wait_for_log("Ready", 3)
        running.hang_up()
    assert len(running.check(accounts.result())) >= 8


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
@pytest.mark.parametrize("start", cases([(start,) for start in STARTS], [("by-hand",)]))
def test_change_of_user(gunicorn, start):
    # Preloaded, since that user may be unable to read this Python's modules.
    running = gunicorn(start, "gthread", "--preload", "--user=65534", "--group=65534")
    for pid in running.pids():
        with open(f"/proc/{pid}/status") as status:
            assert "Uid:\t65534\t65534" in status.read()
    running.check(send(running.server))


@pytest.mark.parametrize("start", cases([(start,) for start in STARTS], [("hook-file",)]))
def test_a_killed_worker_keeps_all_but_its_last_100_ms(gunicorn, start):
    running = gunicorn(start, "gthread", "--preload", workers=1)
    # The deaths fall at different points between two writes.
    paths = [f"/killed/{seconds}" for seconds in (0.25, 0.28, 0.32)]
    assert len(load(running.server.port, paths, clients=1).failures) == 3
    running.server.wait_for_log("Ready", 4)
    lost = {int(pid): float(s) for pid, s in re.findall(r"killed (\d+) (\S+)", running.server.log)}
    assert len(lost) == 3
    for sample in inprof.load(running.stop()).samples():
        if any(frame.name == "flask_app.killed" for frame in sample.stack):
            assert sample.tags["route"] == "/killed/<float:seconds>"
            lost[sample.pid] -= sample.values["cpu"] / 1e9
    print("lost, in ms:", [round(seconds * 1000) for seconds in lost.values()])
    assert all(abs(seconds) <= 0.1 for seconds in lost.values()), lost
