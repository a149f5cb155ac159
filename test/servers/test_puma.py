"""However Puma forks or execs, and however sampling starts, there is one exact profile."""

import os
import signal

import pytest
from ruby_support import RUN, SINATRA_ROUTES, START, Traffic, start_puma, wait_for_boot
from support import RATE

import inprof

HOOK = f'require "inprof"\non_worker_boot {{ Inprof.start("profiles/", rate: {RATE}) }}\n'
AUTO = {"INPROF_OUTPUT": "out.inprof", "INPROF_RATE": RATE}

# Each has its lines of configuration, and its options for start_puma.
STARTS = {
    "config": (START, {}),
    "hook": (HOOK, {}),
    "auto": ('require "inprof/auto"\n', {"env": AUTO}),
    "run": ("", {"launcher": RUN}),
}
# Each has its lines of configuration, and its workers.
MODES = {
    "threads": ("", 0),
    "cluster": ("preload_app! false", 2),
    "preload": ("preload_app!", 2),
    "fork_worker": ("preload_app! false\nfork_worker 0", 2),
    "lone_worker": ("silence_single_worker_warning", 1),  # It is busy until the last answer.
}


def matrix(modes, by_default):
    return [
        pytest.param(start, mode, marks=() if (start, mode) in by_default else pytest.mark.release)
        for start in STARTS
        for mode in modes
        if (start, mode) != ("hook", "threads")  # Worker hooks need workers.
    ]


@pytest.fixture
def puma(serve, tmp_path, start, mode):
    (starting, options), (forking, workers) = STARTS[start], MODES[mode]
    server = start_puma(serve, tmp_path, "sinatra.ru", starting + forking, workers, **options)
    server.workers = workers
    server.master = int((tmp_path / "puma.pid").read_text())
    server.output = tmp_path / ("profiles" if start == "hook" else "out.inprof")
    return server


def finish(server):
    assert server.stop() in (0, -signal.SIGTERM, 128 + signal.SIGTERM)
    return inprof.load(server.output)


@pytest.mark.parametrize(
    ("start", "mode"),
    matrix(
        ["threads", "cluster", "preload", "fork_worker"],
        {("auto", "threads"), ("hook", "fork_worker"), ("run", "cluster")},
    ),
)
def test_routes_are_exact(puma):
    traffic = Traffic(SINATRA_ROUTES).send(puma)
    traffic.check(finish(puma))


@pytest.mark.parametrize(("start", "mode"), matrix(["threads", "preload"], {("config", "preload")}))
def test_a_hot_restart_carries_on_in_the_same_profile(puma):
    traffic = Traffic(SINATRA_ROUTES).send(puma, each=12)
    os.kill(puma.master, signal.SIGUSR2)
    wait_for_boot(puma, puma.workers, times=2)
    traffic.send(puma, each=12)
    traffic.check(finish(puma))


@pytest.mark.parametrize(("start", "mode"), matrix(["lone_worker"], {("config", "lone_worker")}))
def test_a_killed_worker_keeps_all_but_its_last_100_ms(puma):
    traffic = Traffic(SINATRA_ROUTES).send(puma)
    [victim] = {pid for _, pid, _ in traffic.accounts}
    spent = sum(seconds for *_, seconds in traffic.accounts)
    os.kill(victim, signal.SIGKILL)
    puma.wait_for_log(") booted in", puma.workers + 1)

    kept = sum(
        sample.values["cpu"] / 1e9
        for sample in finish(puma).samples()
        if sample.pid == victim and any(frame.name == "Work.burn" for frame in sample.stack)
    )
    print(f"kept {kept:.3f} s of {spent:.3f} s")
    assert spent - kept <= 0.1
