"""Pushing outlasts a cleaner, a kill of the uploader, and the first process."""

import os
import re
import shutil
import signal

import pytest

from applicable import python_alone, release_where
from pushing import timing
from receiver import Receiver
from running import wait_until
from scripted_host import start, wait_for_route

pytestmark = [pytest.mark.once, python_alone]


def each_file(pattern, action):
    return lambda directory: [action(file) for file in [*directory.glob(pattern)]]


def move_away(path):
    path.rename(path.with_name("moved" + path.name))


CLEANERS = {
    "remove": each_file(".*", os.unlink),
    "move": each_file(".*", move_away),
    "truncate": each_file(".*.[pt][ua]*", lambda file: os.truncate(file, 0)),
    "move directory": move_away,
    "remove directory": lambda directory: shutil.rmtree(directory, ignore_errors=True),
}


@release_where(lambda _, cleaner: cleaner.startswith("move"))
@pytest.mark.parametrize("cleaner", CLEANERS)
def test_pushing_outlasts_a_cleaner(interpreter, environment, receiver, cleaner):
    output = "" if cleaner == "remove directory" else "out/"
    with start(interpreter, environment, receiver, output) as host:
        host.do("work('before')")
        wait_for_route(receiver, "before")
        CLEANERS[cleaner](host.recording())
        wait_until(lambda: [*host.directory.glob("[ot]*/**/.*.uploader")], "a new FIFO")
        host.do("work('after')")
        wait_for_route(receiver, "after")
        host.do("work('last')", "inprof.stop()")
        assert "last" in receiver.totals("route")
        assert host.do("inprof.stats()['push']['sent']") == len(receiver.pushes)
        assert not re.search("pushing has ended|last window", host.finish())
        if "directory" not in cleaner:
            host.check_totals(receiver)


def test_a_stop_straight_after_a_cleaner_has_its_last_window(interpreter, environment, receiver):
    environment |= timing(window=60)
    with start(interpreter, environment, receiver, "out/") as host:
        host.do("[work('last'), os.system('rm out/.*.uploader out/.*.tally'), inprof.stop()]")
        assert "last" in receiver.totals("route")
        assert host.do("inprof.stats()['push']['sent']") == 1
        assert host.finish() == ""


def test_a_killed_uploader_is_started_again_and_repeats_nothing(interpreter, environment):
    kills = []

    def answer(_):
        if len(receiver.pushes) == 1 and not kills:
            kills.append(host.uploader())
            os.kill(kills[0], signal.SIGKILL)
        return 200

    with (
        Receiver(answer).listen() as receiver,
        start(interpreter, environment, receiver, "") as host,
    ):
        for route in "abc":
            host.do(f"work('{route}')")
            wait_for_route(receiver, route)
        cpu = host.do("[(s.tags.get('route'), s.values['cpu']) for s in inprof.stop().samples()]")
        counts = host.do("inprof.stats()['push']")
        assert "has been killed, and is started again" in host.finish()
    assert (counts["sent"], counts["uncertain"]) == (len(receiver.pushes) - 1, 1)
    assert receiver.totals("route").total() == sum(value for _, value in cpu)


def test_the_end_of_both_processes_is_told(interpreter, environment, receiver):
    with start(interpreter, environment, receiver, "") as host:
        host.do("work('before')")
        (monitor,) = host.helpers("inprof-monitor")
        os.kill(monitor, signal.SIGKILL)
        assert "pushing has ended" in host.process.stderr.readline()
        assert "has been killed" in host.finish()
        assert not [*(host.directory / "tmp").iterdir()]


@pytest.mark.parametrize("output", ["", "out.inprof"])
def test_a_daemon_pushes_though_its_parent_leaves_at_once(
    interpreter, environment, receiver, output
):
    with start(interpreter, environment, receiver, output) as host:
        host.do("daemonize()")
        host.process.wait(60)
        host.do("daemonize()", "work('daemon')")
        wait_for_route(receiver, "daemon")
        host.do("work('last')")
        host.finish()
        wait_until(lambda: not host.helpers(), "the uploader's end")
        assert "last" in receiver.totals("route")
        if output:
            host.check_totals(receiver)
