"""A process that is started with a server pushes what it records."""

import base64
import collections
import os
import signal
import sys
from pathlib import Path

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
    wait_for_rounds,
)
from receiver import SAMPLES, Receiver, Tunnel, make_tls, recorded, uploader_of
from running import wait_until

pytestmark = pytest.mark.once

PASSWORD, TOKEN = "pa55-w0rd/x", "t0ken-of-ours"
BASIC = base64.b64encode(f"user:{PASSWORD}".encode()).decode()
CREDENTIALS = {"INPROF_AUTH": f"user:{PASSWORD}", "INPROF_HEADERS": f"X-Key=Bearer {TOKEN}"}


@pytest.fixture
def environment(environment):
    return environment | PATIENT


@pytest.mark.parametrize("output", ["out/", "out.inprof"])
@pytest.mark.parametrize("ending", ["exit", "stop", "forks"])
def test_the_last_window_goes_at_the_end(host, receiver, ending, output):
    process = host(receiver, 2, ending, output=output)
    report = finish(process)
    check_totals(receiver, process)
    assert (report["errors"], report["children"]) == ("", [])
    assert report["stats"]["push"]["sent"] == (ending == "stop")
    assert receiver.pushes[0].labels == {"__name__": "process_cpu", "service_name": "shop"}
    assert {key for row in receiver.rows for key in row.labels} == {"route"}


@pytest.mark.parametrize("ending", ["exit", "kill", "daemon", "exec"])
def test_without_an_output_nothing_is_left_behind(host, receiver, ending):
    process = host(receiver, 1, ending, output="", **SHORT)
    assert finish(process, -signal.SIGKILL if ending == "kill" else 0)["errors"] == ""
    if ending == "daemon":
        end_daemon(process)
    wait_until(lambda: not any((process.directory / "tmp").iterdir()), "no file")
    names = {file.name.removeprefix("daemon-") for file in process.directory.iterdir()}
    assert names <= {"tmp", "samples", "rounds", "enough"}
    pushed = receiver.totals("route", SAMPLES)
    taken = sum(map(int, (process.directory / "samples").read_text().split()))
    assert {"a", "b", "c"} <= set(pushed)
    assert sum(pushed[route] for route in "abc") <= taken


def test_the_last_window_goes_when_the_first_process_is_killed(host, receiver):
    process = host(receiver, 1, "kill", **SHORT)
    finish(process, -signal.SIGKILL)
    wait_until(lambda: not uploader_of(process.directory), "the uploader's end")
    assert "c" in receiver.totals("route")
    check_totals(receiver, process)


def test_it_goes_on_when_the_first_process_is_gone(host, receiver):
    process = host(receiver, 1, "daemon", **SHORT)
    finish(process)
    before = len(receiver.pushes)
    wait_until(lambda: len(receiver.pushes) >= before + 2, "two more windows")
    end_daemon(process)
    assert "daemon-c" in receiver.totals("route")
    check_totals(receiver, process)


def test_the_uploaders_fifo_never_looks_abandoned(host, receiver):
    process = host(receiver, UNTIL_TOLD, **SHORT)
    wait_until(lambda: [*process.output.glob(".*.uploader")], "the FIFO")
    (fifo,) = process.output.glob(".*.uploader")
    os.utime(fifo, (0, 0))
    wait_until(lambda: fifo.stat().st_mtime > 0, "a new time")
    tell_enough(process)


def test_a_host_that_adopts_orphans_finds_no_child(launch, interpreter, receiver):
    program = {
        "python": "import inprof.auto, os\ntry: os.wait()\nexcept ChildProcessError: pass",
        "ruby": 'require "inprof/auto"; Process.waitall',
    }[interpreter.language]
    adopt = "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1); "
    adopt += "os.execv(sys.argv[1], sys.argv[1:])"
    flag = "-c" if interpreter.language == "python" else "-e"
    env = {"INPROF_SERVER": receiver.url, "INPROF_SERVICE": "shop", "no_proxy": "*"}
    result = launch(
        [sys.executable, "-c", adopt, *interpreter.command], flag, program, env=env, timeout=60
    )
    assert result.stderr == ""


def test_allocations_arrive_as_memory(host, receiver, interpreter):
    process = host(receiver, 1, INPROF_MODE="alloc", INPROF_ALLOC_INTERVAL="2")
    finish(process)
    sizes = ["alloc_space"] * (interpreter.language == "python")
    check_totals(receiver, process, ["alloc_objects", *sizes])
    assert {push.labels["__name__"] for push in receiver.pushes} == {"memory"}


def test_a_recording_of_several_modes_pushes_every_type(host, receiver, interpreter):
    process = host(receiver, 1, INPROF_MODE="wall,alloc", INPROF_ALLOC_INTERVAL="2")
    finish(process)
    sizes = ["alloc_space"] * (interpreter.language == "python")
    check_totals(receiver, process, ["cpu", "wall", "alloc_objects", *sizes])
    names = {push.labels["__name__"] for push in receiver.pushes}
    assert names == {"process_cpu", "wall", "memory"}


def test_pid_and_thread_labels_can_be_asked_for(host, receiver):
    process = host(receiver, 1, INPROF_LABELS="pid, thread_name")
    finish(process)
    assert set(receiver.totals("pid")) == {str(process.pid)}
    assert {key for row in receiver.rows for key in row.labels} == {"route", "pid", "thread_name"}


def test_strangers_in_the_directory_are_not_pushed(host, receiver, tmp_path):
    with Receiver().listen() as other:
        processes = [host(server, 1, output=f"{tmp_path}/all/") for server in (receiver, other)]
        for process in processes:
            finish(process)
    both = receiver.totals("route") + other.totals("route")
    assert both == recorded(inprof.load(tmp_path / "all"), "route")


@pytest.fixture
def tls(tmp_path):
    return make_tls(tmp_path)


def test_https_through_a_proxy_with_auth_tenant_and_headers(host, tls):
    with Receiver(tls=tls).listen() as server, Tunnel() as proxy:
        env = {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.port}", "INPROF_TENANT": "acme"}
        process = host(server, 1, **env, **tls.certificate, **CREDENTIALS)
        finish(process)
    check_totals(server, process)
    headers = server.requests[0].headers
    assert headers["Authorization"] == f"Basic {BASIC}"
    assert (headers["X-Scope-OrgID"], headers["X-Key"]) == ("acme", f"Bearer {TOKEN}")
    assert proxy.head.startswith(b"CONNECT") and BASIC.encode() not in proxy.head


@pytest.mark.parametrize("fault", ["unknown issuer", "another name"])
def test_a_certificate_is_verified(host, tls, fault):
    with Receiver(tls=tls).listen() as server:
        if fault == "another name":
            server.url = server.url.replace("127.0.0.1", "localhost")
        trust = tls.certificate if fault == "another name" else {}
        errors = finish(host(server, 1, **trust, **CREDENTIALS))["errors"]
    assert "certificate" in errors and not server.requests


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY"])
def test_proxy_variables_are_honoured(host, receiver, variable):
    with Receiver().listen() as proxy:
        finish(host(receiver, 1, **{variable: proxy.url}))
        assert proxy.requests[0].path.startswith(receiver.url) and not receiver.requests
        finish(host(receiver, 1, **{variable: proxy.url}, no_proxy="127.0.0.1"))
        assert len(proxy.requests) == len(receiver.requests) == 1


@pytest.mark.parametrize("status", [301, 307, 401])
def test_credentials_go_nowhere_else(host, receiver, status):
    echo = status, f"{PASSWORD} {BASIC} {TOKEN}", {"Location": receiver.url}
    with Receiver(lambda _: echo).listen() as server:
        process = host(
            server, UNTIL_TOLD, "exit", f"--key={TOKEN}", INPROF_LOG="debug", **CREDENTIALS
        )
        uploader = wait_until(lambda: uploader_of(process.directory), "the uploader")
        seen = [Path(f"/proc/{uploader}/{name}").read_bytes() for name in ("cmdline", "environ")]
        wait_for_rounds(process, 1)
        seen += [file.read_bytes() for file in process.output.glob("*.live")]
        errors = tell_enough(process)["errors"]
    seen += [errors.encode(), *(file.read_bytes() for file in process.output.iterdir())]
    assert f"answered {status}" in errors and not receiver.requests
    found = collections.Counter(
        s for s in (PASSWORD, BASIC, TOKEN) for text in seen if s.encode() in text
    )
    assert not found


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"INPROF_SERVICE": ""}, "needs a service"),
        ({"INPROF_SERVER": "localhost:4040"}, "INPROF_SERVER must be a URL"),
        ({"INPROF_SERVER": f"http://user:{PASSWORD}@127.0.0.1"}, "INPROF_SERVER must be a URL"),
        ({"INPROF_AUTH": PASSWORD}, "INPROF_AUTH must be USER:PASSWORD"),
        ({"INPROF_HEADERS": f"A={PASSWORD}\r"}, "INPROF_HEADERS must be"),
        ({"INPROF_LABELS": "route"}, "some of pid"),
        ({"INPROF_STANDBY": "true"}, "cannot have a server"),
    ],
)
def test_a_bad_destination_is_an_error_at_start(host, receiver, env, message):
    errors = finish(host(receiver, 1, **env), status=1)["errors"]
    assert message in errors and PASSWORD not in errors
