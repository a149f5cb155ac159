"""Attaching again and again to a server under load."""

import concurrent.futures
import os
import re
import subprocess

import pytest
from python_apps import BIN, ENV
from ruby_support import BIN as RUBY_BIN
from ruby_support import start_puma
from support import HOST, load

import inprof
from running import holdings, is_armed, sites, wait_until

TIMES = int(os.environ.get("ATTACHES", "100"))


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


@pytest.mark.parametrize("start", [gunicorn, puma])
def test_no_request_fails_and_nothing_leaks(serve, tmp_path, start):
    server, workers = start(serve, tmp_path)
    pids, before, sampled = [server.pid, *map(int, workers)], sites(), set()

    def attach(times):
        for turn in range(times):
            mode = ("cpu", "wall", "cpu", "alloc")[turn % 4]
            command = [BIN / "inprof", "attach", str(server.pid), "-d", "20ms", "--mode", mode]
            subprocess.run([*command, "-o", "out.inprof"], cwd=tmp_path, check=True)
            samples = inprof.load(tmp_path / "out.inprof").samples()
            sampled.update(sample.pid for sample in samples if "route" in sample.tags)

    def under_load(times):
        answers = 0
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            attaching = pool.submit(attach, times)
            while not attaching.done():
                result = load(server.port, ["/light/1"] * 20, clients=3)
                assert result.failures == []
                answers += len(result.bodies)
            attaching.result()
        assert not any(map(is_armed, pids))
        wait_until(lambda: all(holdings(p)[0] == ["inprof-standby"] for p in pids), "the threads")
        return answers, [holdings(pid)[1:] for pid in pids]

    load(server.port, ["/light/1"] * 100)
    _, warm = under_load(12)
    answers, last = under_load(TIMES)
    print(answers, "answers; mappings and MiB:", warm, last)
    for (mappings, memory), (mappings_now, memory_now) in zip(warm, last, strict=True):
        assert mappings_now - mappings < TIMES / 4
        assert memory_now - memory < 8
    assert sampled == set(pids[1:])
    wait_until(lambda: sites() <= before, "the files' removal")
    assert "inprof:" not in server.log
