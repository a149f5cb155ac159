"""Attaching again and again to a server under load."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest
from python_apps import BIN, ENV
from ruby_support import BIN as RUBY_BIN
from ruby_support import start_puma
from support import HOST, load

import inprof
from running import holdings, is_armed, wait_until

MANY = int(os.environ.get("ATTACHES", "100"))
MODES = "cpu", "wall", "cpu", "alloc"


def gunicorn(serve, _directory):
    server = serve(
        *(BIN / "inprof", "run", "--standby", "--", BIN / "gunicorn", f"--bind={HOST}:{{port}}"),
        *("--workers=2", "--threads=2", "--no-control-socket", "flask_app:app"),
        env=ENV,
    )
    server.wait_for_log("Booting worker", 2)
    return server, re.findall(r"Booting worker with pid: (\d+)", server.log)


def puma(serve, directory):
    launcher = RUBY_BIN / "inprof", "run", "--standby", "--"
    server = start_puma(serve, directory, "sinatra.ru", workers=2, launcher=launcher)
    return server, re.findall(r"PID: (\d+)\) booted", server.log)


def sites_of(pid):
    """The directories that it records into for an attach."""
    return re.findall(r"/\S*/inprof-attach-\w+", Path(f"/proc/{pid}/maps").read_text())


@pytest.mark.parametrize("times", [28, pytest.param(MANY, marks=pytest.mark.release)])
@pytest.mark.parametrize("start", [gunicorn, puma])
def test_no_request_fails_and_nothing_leaks(serve, tmp_path, start, times):
    server, workers = start(serve, tmp_path)
    pids, sites, sampled = [server.pid, *map(int, workers)], set(), set()

    def attach_under_load(mode):
        command = [BIN / "inprof", "attach", str(server.pid), "-d", "20ms", "--mode", mode]
        rate = [] if mode == "alloc" else ["--rate", "1000"]
        with subprocess.Popen([*command, *rate, "-o", "out.inprof"], cwd=tmp_path) as attach:
            while attach.poll() is None:
                assert load(server.port, ["/light/1"] * 6, clients=3).failures == []
                sites.update(*map(sites_of, pids))
        assert attach.returncode == 0
        samples = inprof.load(tmp_path / "out.inprof").samples()
        sampled.update(sample.pid for sample in samples if "route" in sample.tags)

    def holdings_at_rest():
        assert not any(map(is_armed, pids))
        wait_until(lambda: all(holdings(p)[0] == ["inprof-standby"] for p in pids), "the threads")
        return [holdings(pid)[1:] for pid in pids]

    assert load(server.port, ["/light/1"] * 100).failures == []
    # It warms up until each worker has served during an attach.
    for turn, mode in enumerate(itertools.cycle(MODES)):
        if turn >= 8 and sites and sampled == set(pids[1:]):
            break
        assert turn < 500, f"of {pids[1:]}, only {sampled} were sampled, into {sites}"
        attach_under_load(mode)
    warm = holdings_at_rest()
    for mode in itertools.islice(itertools.cycle(MODES), times):
        attach_under_load(mode)
    last = holdings_at_rest()
    print("mappings and MiB:", warm, last)
    for (mappings, memory), (mappings_now, memory_now) in zip(warm, last, strict=True):
        assert mappings_now - mappings < max(25, times / 4)
        assert memory_now - memory < 8
    assert sampled == set(pids[1:])
    wait_until(lambda: not any(map(os.path.exists, sites)), "the files' removal")
    assert "inprof:" not in server.log
