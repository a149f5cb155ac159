"""The uploader keeps no privilege that its host has given up, and pushing goes on."""

import os
import subprocess
from pathlib import Path

import pytest

from applicable import as_root, python_alone
from pushing import timing
from receiver import Receiver, make_tls
from running import wait_until
from scripted_host import start, wait_for_route

pytestmark = [pytest.mark.once, as_root]

USER, GROUP, GROUPS = 4321, 4322, [4323, 4324]
GROUP_CHANGES = f"os.setgroups({GROUPS})", f"os.setgid({GROUP})"
DROPS = {
    "python": [*GROUP_CHANGES, f"os.setresuid({USER}, {USER}, {USER})"],
    "c": [*GROUP_CHANGES, f"libc.setuid({USER})"],
    "ruby": [
        f"Process.groups = {GROUPS}",
        f"Process::GID.change_privilege({GROUP})",
        f"Process::UID.change_privilege({USER})",
    ],
}
NO_CAPABILITY, TO_READ = 0, 1 << 2


def identity(pid):
    lines = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    ids = [sorted({int(word) for word in lines[key].split()}) for key in ("Uid", "Gid", "Groups")]
    return *ids, int(lines["CapPrm"], 16)


def wait_for_all_to_drop(host, count=2):
    wanted = [([USER], [GROUP], GROUPS, NO_CAPABILITY)] * count

    def have_dropped():
        try:
            return [*map(identity, host.helpers())] == wanted
        except OSError:  # The uploader is being replaced.
            return False

    wait_until(have_dropped, "the change of user", 20)


def wait_for_reader(host, user, capabilities=NO_CAPABILITY):
    def has_dropped():
        try:
            users, groups, _, held = identity(host.uploader())
        except OSError:  # It is being replaced.
            return False
        return users == [user] and 0 not in groups and held == capabilities

    wait_until(has_dropped, "an uploader without privileges", 20)


@pytest.mark.parametrize("output", ["", "out/"])
def test_it_drops_with_the_host(interpreter, environment, receiver, output):
    with start(interpreter, environment, receiver, output) as host:
        host.do("work('root')", *DROPS[interpreter.language], "work('user')")
        wait_for_all_to_drop(host)
        wait_for_route(receiver, "user")
        host.do("work('last')")
        assert host.finish() == ""
        assert {"root", "last"} <= set(receiver.totals("route"))
        assert not [*(host.directory / "tmp").iterdir(), *host.directory.rglob(".*.uploader")]
        if output:
            host.check_totals(receiver)


@python_alone
@pytest.mark.parametrize(("output", "umask"), [("", 0o22), ("out/", 0o77)])
def test_it_follows_c_code_and_takes_its_parent_along(
    interpreter, environment, receiver, output, umask
):
    environment["ADOPTS_ORPHANS"] = "1"
    with start(interpreter, environment, receiver, output, umask) as host:
        host.do("work('root')", *DROPS["c"], "work('user')")
        wait_for_all_to_drop(host, 3)
        if not output:
            host.do("in_child(lambda: work('child'))")
            assert "child" in host.do("[s.tags.get('route') for s in inprof.stop().samples()]")
            assert "child" in receiver.totals("route")
            assert host.do("inprof.stats()['push']['sent']") == len(receiver.pushes)
        host.finish()
        wait_for_route(receiver, "user")


@python_alone
def test_it_goes_on_when_a_directory_above_is_closed_to_the_user(
    interpreter, environment, receiver
):
    with start(interpreter, environment, receiver, "") as host:
        host.directory.chmod(0o700)
        host.do("work('root')", *DROPS["python"], "work('user')")
        wait_for_all_to_drop(host)
        host.do("work('last')")
        host.finish()
        wait_for_route(receiver, "last")
        wait_until(lambda: not [*(host.directory / "tmp").iterdir()], "no file")


@python_alone
def test_certificates_that_root_alone_can_read_still_serve(interpreter, environment, tmp_path):
    tls = make_tls(tmp_path)
    os.chmod(tls.certificate["SSL_CERT_FILE"], 0o600)
    environment |= tls.certificate
    with (
        Receiver(tls=tls).listen() as receiver,
        start(interpreter, environment, receiver, "") as host,
    ):
        host.do(*DROPS["python"])
        wait_for_all_to_drop(host)
        host.do("work('user')")
        assert host.finish() == ""
    assert "user" in receiver.totals("route")


@python_alone
def test_nothing_of_the_new_users_is_pushed_as_root(interpreter, environment):
    seen = []

    def answer(_):
        seen.append(identity(host.uploader())[0])
        return 200

    environment |= timing(window=60)
    with (
        Receiver(answer).listen() as receiver,
        start(interpreter, environment, receiver, "") as host,
    ):
        host.do(f"[libc.setuid({USER}), work('user'), inprof.stop()]")
    assert seen == [[USER]]


@python_alone
@pytest.mark.parametrize(
    ("output", "umask", "capabilities"), [("out.inprof", 0o22, NO_CAPABILITY), ("", 0o77, TO_READ)]
)
def test_the_workers_of_a_root_master_are_read_as_their_user(
    interpreter, environment, receiver, output, umask, capabilities
):
    with start(interpreter, environment, receiver, output, umask) as host:
        host.do(
            f"in_child(lambda: [{GROUP_CHANGES[1]}, os.setuid({USER})], lambda: work('worker'))"
        )
        wait_for_reader(host, USER, capabilities)
        # The kernel gives these files to root for a process whose memory its user may not read.
        assert os.stat(f"/proc/{host.uploader()}/environ").st_uid == 0
        host.do("work('master')")
        host.finish()
        assert {"master", "worker"} <= set(receiver.totals("route"))
        assert not [*(host.directory / "tmp").iterdir()]
        if output:
            host.check_totals(receiver)


@python_alone
def test_a_passing_change_does_not_keep_it_from_the_final_user(interpreter, environment, receiver):
    with start(interpreter, environment, receiver, "out/") as host:
        host.do(f"os.seteuid({USER + 9})", "work('passing')")
        wait_for_reader(host, USER + 9)
        host.do("os.seteuid(0)", "work('root')", *DROPS["python"], "work('user')")
        wait_for_all_to_drop(host)
        assert host.finish() == ""
        host.check_totals(receiver)


@python_alone
def test_it_follows_a_daemon_whose_parent_stayed_root(interpreter, environment, receiver):
    with start(interpreter, environment, receiver, "") as host:
        host.do("daemonize()", *DROPS["python"], "work('daemon')")
        wait_for_all_to_drop(host)
        host.finish()
        wait_for_route(receiver, "daemon")


@python_alone
def test_a_stranger_who_leaves_a_file_does_not_get_the_uploader(interpreter, environment, receiver):
    with start(interpreter, environment, receiver, "tmp/") as host:
        host.do("work('root')")
        stray = host.directory / "tmp" / "1-0123456789abcdef.0.inprof"
        subprocess.run(["touch", stray], user=USER, check=True)
        wait_for_reader(host, 65534)
        host.do("work('later')")
        host.finish()
    assert "later" in receiver.totals("route")


@python_alone
def test_a_planted_link_gets_no_file_given_away(interpreter, environment, receiver):
    with start(interpreter, environment, receiver, "out/") as host:
        host.do("work('root')")
        secret, fifo = host.directory / "secret", next(host.recording().glob(".*.uploader"))
        secret.write_text("root's")
        segment = next(fifo.parent.glob("*.0.inprof"))
        os.link(secret, fifo.parent / "link")
        os.rename(fifo.parent / "link", segment)
        host.do(*DROPS["python"])
        wait_for_all_to_drop(host)
        assert (secret.stat().st_uid, secret.read_text()) == (0, "root's")
