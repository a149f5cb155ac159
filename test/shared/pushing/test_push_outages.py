"""Whatever the server does, the host is not held up, and no window arrives twice.

These run real processes, with short windows. test_push_outages.c has the long outages and
the exact times.
"""

import collections
import os
import signal
import struct

import pytest

import inprof
from pushing import (
    PATIENT,
    SHORT,
    UNTIL_TOLD,
    check_totals,
    end_daemon,
    finish,
    tell_enough,
    timing,
    wait_for_rounds,
)
from receiver import WALL, Push, Receiver, uploader_of
from running import wait_until

pytestmark = pytest.mark.once


@pytest.fixture
def environment(environment):
    return environment | PATIENT | SHORT


def answering(*first):
    """A server that gives these answers, and then takes everything."""
    answers = iter(first)
    return Receiver(lambda _: next(answers, 200))


def wait_for_counter(process, name, least):
    """Until the uploader has published that count, which `stats` reads: see push/counters.h."""
    index = ["sent", "uncertain", "refused", "unsent", "retries"].index(name)

    def count():
        counters = b"".join(file.read_bytes() for file in process.output.glob(".*.tally"))
        return struct.unpack("5Q", counters)[index] if counters else 0

    wait_until(lambda: count() >= least, f"{least} {name}")


def see_backlog_arrive(server, process, retries):
    """Gives the number of retries. New windows go first, so four pushes may include none."""
    wait_until(lambda: len(server.pushes) >= 4, "the backlog")
    wait_for_counter(process, "retries", retries)
    report = tell_enough(process)
    check_totals(server, process)
    assert report["errors"].count("\n") == 1
    return report["stats"]["push"]["retries"]


def test_connections_are_refused(host):
    with Receiver() as server:
        process = host(server, UNTIL_TOLD)
        wait_for_counter(process, "retries", 5)
        server.listen()
        assert see_backlog_arrive(server, process, retries=5) >= 5


@pytest.mark.parametrize("status", [500, 503])
def test_the_server_fails(host, status):
    with answering(*[status] * 6) as server:
        assert see_backlog_arrive(server, host(server.listen(), UNTIL_TOLD), retries=6) == 6
    taken = [request.body for request in server.requests[6:]]
    assert all(taken.count(request.body) == 1 for request in server.requests)


def test_the_rate_is_limited(host):
    with answering((429, "slow down", {"Retry-After": 1})) as server:
        assert see_backlog_arrive(server, host(server.listen(), UNTIL_TOLD), retries=1) == 1
    assert server.requests[1].time - server.requests[0].time >= 1


def test_no_answer_comes(host):
    with answering(200, "close", "close") as server:
        process = host(server.listen(), UNTIL_TOLD, "forks")
        wait_until(lambda: len(server.requests) >= 4, "four windows")
        wait_for_counter(process, "uncertain", 2)
        report = tell_enough(process)
    assert report["stats"]["push"]["uncertain"] == 2
    assert report["stats"]["push"]["retries"] == 0
    assert report["errors"].count("did not answer") == 1
    assert "2 uncertain" in report["errors"]
    # Children were forked all the while, and yet every sample has gone out just once.
    server.pushes = [Push(request.body) for request in server.requests]
    check_totals(server, process)


def test_the_host_works_forks_and_exits_while_a_request_hangs(host):
    with answering("hang") as server:
        process = host(server.listen(), UNTIL_TOLD, "forks", output="", **timing(finish=0.2))
        wait_until(lambda: server.requests, "a request")
        wait_for_rounds(process, 3)
        errors = tell_enough(process)["errors"]
    assert len(server.requests) == 1
    assert "did not answer (time ran out)" in errors and "1 uncertain" in errors


def test_survivors_go_on_after_a_hang(host):
    with answering("hang") as server:
        process = host(server.listen(), UNTIL_TOLD, "outlived", output="", **timing(finish=0.2))
        wait_until(lambda: server.requests, "a request")
        tell_enough(process)
        wait_until(lambda: "daemon-a" in server.totals("route"), "the survivor's window")
        end_daemon(process)
    assert not any((process.directory / "tmp").iterdir())


def test_the_server_refuses(host):
    with Receiver(lambda _: (400, "the label is not to our \x1b[1m liking", {})) as server:
        process = host(server.listen(), UNTIL_TOLD)
        wait_until(lambda: len(server.requests) >= 2, "two windows")
        errors = tell_enough(process)["errors"]
    assert len(server.requests) == len({request.body for request in server.requests})
    assert errors.count("not to our") == 1
    (ledger,) = process.output.glob(".*.pushed")
    assert ledger.read_text().split()[1:] == ["-1"]
    assert f"pushed 0 windows to {server.url}; {len(server.requests)} refused" in errors


def test_waits_go_on_over_windows(host, receiver):
    process = host(receiver, UNTIL_TOLD, INPROF_MODE="wall", INPROF_LABELS="thread_id")

    def is_of_sleeper(row):
        is_other = row.labels.get("thread_id") not in (None, str(process.pid))
        return is_other and row.labels.get("thread_state") == "waiting"

    wait_until(lambda: sum(any(map(is_of_sleeper, p.rows)) for p in receiver.pushes) >= 3, "waits")
    tell_enough(process)
    check_totals(receiver, process)
    walls = collections.Counter()
    for sample in inprof.load(process.output).samples():
        walls[str(sample.thread_id)] += sample.values["wall"]
    for thread in {row.labels["thread_id"] for row in receiver.rows if is_of_sleeper(row)}:
        assert receiver.totals("thread_id", WALL)[thread] == pytest.approx(walls[thread], rel=1e-3)
    assert {row.labels.get("thread_state") for row in receiver.rows} >= {"running", "waiting"}


def test_ended_workers_do_not_pile_up(host, receiver):
    process = host(receiver, UNTIL_TOLD, "forks", output="", INPROF_MAX_SIZE="64KiB")

    def files_of_children():
        files = process.directory.glob("tmp/*/*.inprof")
        return [file for file in files if not file.name.startswith(f"{process.pid}-")]

    first = wait_until(files_of_children, "a child")[0]
    wait_until(lambda: not first.exists(), "its removal")
    assert tell_enough(process)["errors"] == ""


def test_the_uploader_is_killed(host, receiver):
    process = host(receiver, UNTIL_TOLD)
    wait_for_rounds(process, 1)
    os.kill(uploader_of(process.directory), signal.SIGKILL)
    assert "has been killed, and is started again" in process.stderr.readline()
    assert tell_enough(process)["errors"] == ""
    assert "c" in receiver.totals("route")


@pytest.mark.parametrize("answer", [None, 503])
def test_a_dead_server_is_tried_twice_at_the_exit(host, answer):
    with Receiver(lambda _: answer) as server:
        process = host(server.listen() if answer else server, 1, output="", **timing(window=10))
        assert "1 unsent" in finish(process)["errors"]
    assert len(server.requests) == (2 if answer else 0)
