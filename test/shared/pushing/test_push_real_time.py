"""Outages with the timing that users have: windows of 10 seconds, and an exit in under 2."""

import itertools
import os
import re
import signal
import time
from pathlib import Path

import pytest

import inprof
from pushing import UNTIL_TOLD, check_totals, end_daemon, finish, tell_enough
from receiver import CPU, TYPES, Push, Receiver, uploader_of
from running import wait_until

pytestmark = pytest.mark.once


def peak_memory(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def outage(host, answer, minute=60):
    """The server answers so, or refuses connections, for that long."""
    with Receiver(lambda _: answer) as server:
        process = host(server.listen() if answer else server, UNTIL_TOLD, INPROF_RATE="100")
        uploader = wait_until(lambda: uploader_of(process.directory), "the uploader")
        time.sleep(15)
        memory = peak_memory(uploader)
        time.sleep(minute - 15)
        growth = peak_memory(uploader) - memory
        server.answer = lambda _: 200
        if not answer:
            server.listen()
        wait_until(lambda: len(server.pushes) >= minute / 10, "the backlog")
        report = tell_enough(process)
    check_totals(server, process)
    failed = [request for request in server.requests if request.answer != 200]
    bodies = [request.body for request in failed]
    # A new window goes at once. The back-off is between the first failure and the retries.
    times = [each.time for at, each in enumerate(failed) if not at or each.body in bodies[:at]]
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    starts = sorted(push.time for push in server.pushes)
    print(
        answer,
        f"memory +{growth:.2f} MiB of {memory:.1f};",
        [f"{gap:.1f}" for gap in gaps],
        report["longest"],
    )
    assert growth < 1
    assert report["longest"]["nap"] < 1
    assert report["errors"].count("\n") == 1
    assert all(9 < later - earlier < 16 for earlier, later in itertools.pairwise(starts[:6]))
    # Each of the minute's windows is tried again once the server is back.
    assert 3 <= report["stats"]["push"]["retries"] <= 8 + minute / 10
    return gaps


@pytest.mark.release
def test_connections_are_refused(host):
    outage(host, None)


@pytest.mark.release
def test_the_rate_is_limited(host):
    assert min(outage(host, (429, "slow down", {"Retry-After": 5}))) >= 5


@pytest.mark.release
def test_the_server_is_unavailable(host):
    gaps = outage(host, 503)
    assert all(0.8 * 2**turn < gap < 1.2 * 2**turn + 0.5 for turn, gap in enumerate(gaps[:5]))


@pytest.mark.release
def test_the_server_fails(host):
    outage(host, 500)


@pytest.mark.release
def test_no_answer_comes(host):
    answers = iter([200, "close", "hang"])
    with Receiver(lambda _: next(answers, 200)) as server:
        process = host(server.listen(), UNTIL_TOLD, "forks")
        wait_until(lambda: len(server.requests) == 4, "four windows")
        report = tell_enough(process)
    print("no answer", report["longest"])
    assert report["stats"]["push"]["uncertain"] == 2
    assert report["stats"]["push"]["retries"] == 0
    assert max(report["longest"].values()) < 1
    assert report["errors"].count("did not answer") == 1
    assert "2 uncertain" in report["errors"]
    # Children were forked all the while, and yet every sample has gone out just once.
    server.pushes = [Push(request.body) for request in server.requests]
    check_totals(server, process)


@pytest.mark.release
def test_survivors_go_on_after_a_hang(host):
    answers = iter(["hang"])
    with Receiver(lambda _: next(answers, 200)) as server:
        process = host(server.listen(), 1, "outlived", output="")
        finish(process)
        wait_until(lambda: "daemon-a" in server.totals("route"), "the survivor's window")
        end_daemon(process)
        wait_until(lambda: not any((process.directory / "tmp").iterdir()), "no file")


@pytest.mark.release
def test_the_server_refuses(host):
    with Receiver(lambda _: (400, "the label is not to our \x1b[1m liking", {})) as server:
        process = host(server.listen(), UNTIL_TOLD)
        wait_until(lambda: len(server.requests) == 2, "two windows")
        errors = tell_enough(process)["errors"]
    assert len(server.requests) == len({request.body for request in server.requests})
    assert errors.count("not to our") == 1
    (ledger,) = process.output.glob(".*.pushed")
    assert ledger.read_text().split()[1:] == ["-1"]
    assert f"pushed 0 windows to {server.url}; {len(server.requests)} refused" in errors


@pytest.mark.release
def test_waits_go_on_over_windows(host):
    with Receiver() as server:
        process = host(server.listen(), UNTIL_TOLD, INPROF_MODE="wall", INPROF_RATE="100")
        wait_until(lambda: len(server.pushes) == 6, "three windows")
        tell_enough(process)
    check_totals(server, process)
    profile = inprof.load(process.output)
    assert server.totals("", TYPES["wall"])[None] / 1e9 == pytest.approx(
        profile.stats["wall"], rel=1e-3
    )
    walls = [push for push in server.pushes if push.labels["__name__"] == "wall"]
    for push in walls[:3]:  # of two threads, of which one sleeps throughout
        assert sum(row.values[TYPES["wall"]] for row in push.rows) / 1e9 == pytest.approx(20, abs=2)
        assert {row.labels["thread_state"] for row in push.rows} >= {"running", "waiting"}


@pytest.mark.release
def test_segments_come_and_go(host):
    with Receiver() as server:
        process = host(server.listen(), UNTIL_TOLD, INPROF_MAX_SIZE="64KiB", INPROF_RATE="3000")
        first = wait_until(lambda: [*process.output.glob("*.0.inprof")], "a segment")[0]
        wait_until(lambda: not first.exists(), "its removal", timeout=120)
        assert sum(file.stat().st_size for file in process.output.glob("*.inprof")) <= 66 << 10
        assert tell_enough(process)["errors"] == ""
    stats = inprof.load(process.output).stats
    pushed = server.totals("", CPU.replace("cpu:nanoseconds", "samples:count", 1))[None]
    assert pushed == stats["samples"] + sum(stats["lost"].values()) > stats["samples"]


@pytest.mark.release
def test_ended_workers_pile_up(host):
    with Receiver() as server:
        process = host(server.listen(), UNTIL_TOLD, "forks", output="", INPROF_MAX_SIZE="64KiB")
        first = wait_until(
            lambda: [
                f
                for f in process.directory.rglob("*.inprof")
                if not f.name.startswith(f"{process.pid}-")
            ],
            "a child",
        )[0]
        wait_until(lambda: not first.exists(), "its removal")
        assert tell_enough(process)["errors"] == ""


@pytest.mark.release
def test_the_uploader_is_killed(host):
    with Receiver() as server:
        process = host(server.listen(), 120)
        wait_until(lambda: [*process.output.glob("*.inprof")], "the start")
        os.kill(uploader_of(process.directory), signal.SIGKILL)
        assert "is started again" in finish(process)["errors"]
    check_totals(server, process)


@pytest.mark.statistics
@pytest.mark.parametrize(
    "answer", ["hang", *(pytest.param(a, marks=pytest.mark.release) for a in (None, 503))]
)
def test_a_dead_server_delays_the_exit_by_under_two_seconds(host, answer):
    with Receiver(lambda _: answer) as server:
        report = finish(host(server.listen() if answer else server, 1, output=""))
    print(f"the exit took {report['exit']:.2f} s")
    assert report["exit"] < 2
    assert ("1 uncertain" if answer == "hang" else "1 unsent") in report["errors"]
