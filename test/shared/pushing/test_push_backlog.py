"""What one pusher could not send, another sends: exactly that, and once.

test_push_model.c has the random outages, kills and restarts.
"""

import os
import re
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from paths import COMMAND
from pushing import PATIENT, SHORT, UNTIL_TOLD, check_totals, finish, tell_enough, timing
from receiver import SAMPLES, Push, Receiver
from running import wait_until

pytestmark = pytest.mark.once


@pytest.fixture
def environment(environment):
    return environment | PATIENT | SHORT


@pytest.fixture
def start_push(environment):
    processes = []

    def start(server: Receiver, *arguments: object) -> subprocess.Popen[str]:
        command = COMMAND, "push", *arguments, "--server", server.url, "--service", "shop"
        processes.append(
            subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def ended(process: subprocess.Popen[str]) -> str:
    errors = process.communicate(timeout=100)[1]
    assert process.returncode == 0, errors
    return errors


def test_a_window_that_is_never_taken_holds_up_no_other(host, start_push):
    with Receiver() as server:
        first = []
        server.answer = lambda body: 429 if (first.append(body) or first[0]) == body else 200
        process = host(server.listen(), UNTIL_TOLD)
        wait_until(lambda: len(server.pushes) >= 2, "newer windows")
        errors = tell_enough(process)["errors"]
        assert "; 1 unsent" in errors and "1 window is kept in" in errors
        server.answer = lambda _: 200
        assert "pushed 1 window " in ended(start_push(server, process.output))
    check_totals(server, process)
    assert not [*process.output.glob(".*.unsent")]


def test_the_rest_of_a_half_sent_window_goes_later(host, start_push):
    with Receiver(lambda body: 500 if Push(body).labels["__name__"] == "wall" else 200) as server:
        process = host(server.listen(), 1, INPROF_MODE="wall", **timing(window=1))
        assert "unsent" in finish(process)["errors"]
        server.answer = lambda _: 200
        for pusher in [start_push(server, process.output) for _ in range(2)]:
            ended(pusher)
        ended(start_push(server, process.output))
    check_totals(server, process, ("cpu", "wall"))


@pytest.mark.parametrize("sender", ["the next run", "inprof push"])
def test_without_an_output_the_unsent_windows_are_kept(host, start_push, sender):
    with Receiver(lambda _: 500) as server:
        process = host(server.listen(), 1, output="", **timing(window=1))
        kept = Path(re.search(r"kept in (\S+)\. ", finish(process)["errors"])[1])
        assert [*(process.directory / "tmp").iterdir()] == [kept]
        assert kept.stat().st_mode & 0o777 == 0o600
        refused = {request.body for request in server.requests}
        server.answer = lambda _: 200
        if sender == "inprof push":
            ended(start_push(server, kept))
        else:
            assert finish(host(server, 1, output="", TMPDIR=str(kept.parent)))["errors"] == ""
    taken = [request.body for request in server.requests if request.answer == 200]
    assert refused and all(taken.count(body) == 1 for body in refused)
    assert not any(kept.parent.iterdir())


def test_follow_sends_the_last_samples_of_a_killed_process(host, receiver, start_push):
    process = host(receiver, 1, "kill", INPROF_SERVER="", INPROF_SERVICE="")
    finish(process, -signal.SIGKILL)
    follower = start_push(receiver, "--follow", process.output)
    wait_until(lambda: "c" in receiver.totals("route"), "its last samples")
    follower.terminate()
    ended(follower)
    check_totals(receiver, process)
    assert "pushed 0 windows" in ended(start_push(receiver, process.output))


def write_stacks(file: Path, count: int) -> Path:
    file.write_text("".join(f"main;leaf{number} 1\n" for number in range(count)))
    return file


def assert_each_stack_arrived_once(server: Receiver, count: int) -> None:
    leaves = sorted(row.stack[-1] for row in server.rows for _ in range(row.values[SAMPLES]))
    assert leaves == sorted(f"leaf{number}" for number in range(count))


def test_a_killed_push_leaves_exactly_its_rest(start_push, tmp_path):
    file, first = write_stacks(tmp_path / "a.folded", 8001), threading.Lock()
    slow_down = 503, "", {"Retry-After": 60}
    with Receiver(lambda _: 200 if first.acquire(blocking=False) else slow_down) as server:
        pusher = start_push(server.listen(), file)
        assert "answered 503" in pusher.stderr.readline()
        wait_until(lambda: server.pushes, "the other request")
        os.kill(pusher.pid, signal.SIGKILL)
        pusher.wait()
        server.answer = lambda _: 200
        assert "pushed 1 window " in ended(start_push(server, file))
    assert_each_stack_arrived_once(server, 8001)


def test_a_request_that_is_too_large_goes_in_parts(start_push, tmp_path):
    with Receiver(lambda body: 413 if len(body) > 2000 else 200) as server:
        errors = ended(start_push(server.listen(), write_stacks(tmp_path / "a.folded", 1000)))
    assert "pushed 1 window " in errors
    assert_each_stack_arrived_once(server, 1000)
    assert len({round(push.time, 3) for push in server.pushes}) == len(server.pushes) > 4


def test_a_file_that_only_has_a_backlogs_name_is_left_alone(start_push, receiver, tmp_path):
    file = write_stacks(tmp_path / "mail.unsent", 1)
    pusher = start_push(receiver, file)
    assert "mail.unsent has no unsent windows" in pusher.communicate(timeout=100)[1]
    assert (pusher.returncode, file.read_text()) == (1, "main;leaf0 1\n")
