"""`inprof push` and `inprof run --server`, and what they make of labels and of large windows."""

import contextlib
import io
import itertools
import os
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import msgpack
import pytest

import inprof
from paths import COMMAND, workload_path
from pushing import PATIENT, SHORT, SHORT_WINDOW, timing
from receiver import AWAIT, SAMPLES, TYPES, Receiver, recorded
from running import wait_until

pytestmark = pytest.mark.once

WORKLOAD = [sys.executable, workload_path("pushes.py")]
TAKES_TURNS = [sys.executable, workload_path("takes_turns.py")]


@pytest.fixture
def environment(environment):
    return environment | PATIENT


@pytest.fixture
def push(launch, receiver):
    def run(*arguments, service="shop", server=receiver, **options):
        flags = "--server", server.url, "--service", service
        return launch([COMMAND, "push"], *arguments, *flags, **options).stderr

    return run


@pytest.fixture
def spawn(tmp_path, environment):
    with contextlib.ExitStack() as cleanup:

        def start(*command, env=(), **options):
            process = subprocess.Popen(
                command, cwd=tmp_path, env=environment | dict(env), **options
            )
            cleanup.callback(process.kill)
            return process

        yield start


@pytest.fixture
def record(python, tmp_path):
    """Runs the lines under sampling, and gives the profile."""

    def run(lines, options=""):
        head = "import inprof\nfrom sampled import burn_until_sampled\n"
        python(f"{head}inprof.start('a.inprof', {options})\n{lines}")
        return inprof.load(tmp_path / "a.inprof")

    return run


def test_nothing_is_pushed_twice_however_it_is_named(launch, push, receiver, tmp_path):
    launch(WORKLOAD, 2, "forks", env={"INPROF_OUTPUT": "out/", "INPROF_RATE": "1000"})
    assert push("out") == f"inprof: pushed 1 window to {receiver.url}\n"
    launch([COMMAND, "export", "out", "-o", "out/merged.inprof"])
    for again in ("out", "out/merged.inprof", next(tmp_path.glob("out/*.0.inprof"))):
        assert "had been pushed before" in push(again)
    assert receiver.totals("route") == recorded(inprof.load(tmp_path / "out"), "route")
    assert "pushed 1 window" in push("out", service="another")


@pytest.mark.parametrize("output", ["out/", "out.inprof"])
@pytest.mark.parametrize("status", [200, 401, 503])
def test_it_sends_what_the_process_itself_could_not(
    launch, push, receiver, tmp_path, output, status
):
    receiver.answer = lambda _: status
    env = {"INPROF_OUTPUT": output, "INPROF_SERVER": receiver.url, "INPROF_SERVICE": "shop"}
    launch(WORKLOAD, 1, env=env | {"INPROF_RATE": "1000"})
    receiver.answer = lambda _: 200
    assert f"pushed {int(status != 200)} window" in push(output)
    assert receiver.totals("route") == recorded(inprof.load(tmp_path / output), "route")


def test_a_kill_amid_a_request_does_not_lead_to_a_second(record, spawn, push, receiver):
    record("burn_until_sampled()")
    receiver.answer = lambda _: "hang"
    first = spawn(COMMAND, "push", "a.inprof", "--server", receiver.url, "--service", "shop")
    wait_until(lambda: receiver.requests, "its request")
    assert "another inprof is pushing" in push("a.inprof")
    first.kill()
    first.wait()
    assert "had been pushed before" in push("a.inprof")
    assert len(receiver.requests) == 1


def test_a_request_that_is_not_answered_in_time_is_not_sent_again(record, push, receiver):
    record("burn_until_sampled()")
    receiver.answer = lambda _: "hang"
    errors = push("a.inprof", env=timing(answer=0.5), status=1)
    assert "did not answer" in errors and "1 uncertain" in errors
    assert "had been pushed before" in push("a.inprof")
    assert len(wait_until(lambda: receiver.requests, "its request")) == 1


def wait_for_turn(receiver, turn):
    wait_until(lambda: f"{turn}-end" in receiver.totals("route"), "the turn's last window")


def test_follow_takes_up_where_it_left_off(spawn, receiver, tmp_path):
    (tmp_path / "out").mkdir()
    env = {"INPROF_OUTPUT": "out/", "INPROF_RATE": "1000"}
    host = spawn(*TAKES_TURNS, env=env, stdin=subprocess.PIPE, text=True)
    flags = "--server", receiver.url, "--service", "a"
    for turn in "abc":
        print(turn, file=host.stdin, flush=True)
        if turn == "c":
            host.stdin.close()
            assert host.wait(60) == 0
        follower = spawn(COMMAND, "push", "-f", "out", *flags, env=SHORT)
        wait_for_turn(receiver, turn)
        follower.send_signal(signal.SIGTERM)
        assert follower.wait(60) == 0
    pushed = receiver.totals("route")
    assert pushed == recorded(inprof.load(tmp_path / "out"), "route")
    assert {"a", "b", "c", "a-child", "b-child", "c-child"} <= pushed.keys()


def test_segments_come_and_go(spawn, receiver, tmp_path):
    env = {"INPROF_OUTPUT": "out/", "INPROF_RATE": "1000", "INPROF_MAX_SIZE": "64KiB"}
    env |= {"INPROF_SERVER": receiver.url, "INPROF_SERVICE": "shop", **SHORT}
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    host = spawn(*TAKES_TURNS, "bulky", env=env, **pipes)
    for turn in "abcde":
        print(turn, file=host.stdin, flush=True)
        wait_for_turn(receiver, turn)
    assert host.communicate(timeout=60)[1] == ""
    assert not [*tmp_path.glob("out/*.0.inprof")]
    assert sum(file.stat().st_size for file in tmp_path.glob("out/*.inprof")) <= 66 << 10
    stats = inprof.load(tmp_path / "out").stats
    pushed = receiver.totals("", SAMPLES)[None]
    assert pushed == stats["samples"] + sum(stats["lost"].values()) > stats["samples"]


def test_follow_is_not_held_up_by_a_clock_that_was_set_back(launch, spawn, receiver, tmp_path):
    launch(WORKLOAD, 3, env={"INPROF_OUTPUT": "out/", "INPROF_RATE": "1000"})
    (segment,) = tmp_path.glob("out/*.inprof")
    bodies = [
        msgpack.packb({**block[-1], "time": block[-1]["time"] + 10**9})
        for block in msgpack.Unpacker(io.BytesIO(segment.read_bytes()))
    ]
    head = struct.Struct(">9sBIBI")
    segment.write_bytes(
        b"".join(
            head.pack(b"\x95\xa6inprof\x01", 0xCE, len(b), 0xCE, zlib.crc32(b)) + b for b in bodies
        )
    )
    spawn(COMMAND, "push", "-f", "out", "--server", receiver.url, "--service", "a")
    whole = recorded(inprof.load(segment), "route")
    wait_until(lambda: receiver.totals("route") == whole, "every block")


@pytest.mark.parametrize("window", [SHORT_WINDOW, pytest.param(10, marks=pytest.mark.release)])
def test_a_long_recording_is_cut_into_windows(record, push, receiver, window):
    program = f"import asyncio\nwith inprof.tag(a=1): asyncio.run(asyncio.sleep({2 * window + 1}))"
    profile = record(program, "mode='wall'")
    push("a.inprof", env=SHORT if window == SHORT_WINDOW else {})
    for name in ("cpu", "wall", "await"):
        assert receiver.totals("", TYPES[name]) == recorded(profile, "", name) != {}
    awaits = {
        push.time: sum(row.values.get(AWAIT, 0) for row in push.rows) / 1e9
        for push in receiver.pushes
        if push.labels["__name__"] == "wall"
    }
    assert max(awaits.values()) == pytest.approx(window)
    starts = [start for start in awaits if awaits[start]]
    gaps = [later - earlier for earlier, later in itertools.pairwise(starts)]
    assert gaps and gaps == pytest.approx([window] * len(gaps), abs=1e-5)


def test_a_large_window_is_split_and_a_deep_stack_keeps_both_ends(push, receiver, tmp_path):
    lines = [f"main;{'long' * 20}{number};leaf{number} 1" for number in range(40000)]
    lines.append(";".join(f"deep{number}" for number in range(3000)) + " 7")
    (tmp_path / "a.folded").write_text("\n".join(lines))
    assert "pushed 1 window" in push("a.folded")
    assert sum(sum(row.values.values()) for row in receiver.rows) == 40007
    assert len({push.time for push in receiver.pushes}) == len(receiver.pushes) > 5
    (deep,) = (row.stack for row in receiver.rows if row.stack[0] == "deep0")
    assert (deep[499:502], deep[-1]) == (["deep499", "(truncated)", "deep2501"], "deep2999")


def test_labels_are_made_valid(record, push, receiver):
    tags = {"http.route": "/é", "http_route": "b", "__name__": "c", "9 lives": "d", "é": "e"}
    tags |= {"service_name": "f", "span_id": "no hex", "trace_id": "a" * 32}
    many = {f"key{number:02}": "x" for number in range(32)}
    profile = record(f"for tags in {tags}, {many}:\n with inprof.tag(tags): burn_until_sampled()")
    assert "over 27 tags" in push("a.inprof")
    assert receiver.totals("")[None] == recorded(profile, "")[None]
    expected = {"http_route": "/é", "http_route_2": "b", "_name__": "c", "_9_lives": "d", "_": "e"}
    expected |= {"service_name_2": "f", "span_id_2": "no hex", "trace_id": "a" * 32}
    assert expected in [row.labels for row in receiver.rows]


def test_a_runaway_tag_is_capped_and_its_time_is_kept(record, push, receiver):
    tags = "request=n, span_id=f'{n:016x}', route='ab'[n % 2]"
    profile = record(
        f"for n in range(1500):\n with inprof.tag({tags}): [[] for _ in range(200)]",
        "mode='alloc', alloc_interval=20",
    )
    errors = push("a.inprof")
    assert errors.count("warning") == errors.count("the tag request has over 500 values") == 1
    objects = TYPES["alloc_objects"]
    assert len(receiver.totals("request", objects).keys() - {None}) == 501
    for key in ("route", "span_id"):
        assert receiver.totals(key, objects) == recorded(profile, key, "alloc_objects")


def test_tags_that_multiply_are_capped_too(record, push, receiver):
    tags = "a=n % 100, b=n // 100, route='ab'[n % 2]"
    profile = record(
        f"for n in range(6000):\n with inprof.tag({tags}): [[] for _ in range(200)]",
        "mode='alloc', alloc_interval=40",
    )
    assert push("a.inprof").count("over 3000 series") == 1
    assert len({tuple(row.labels.items()) for row in receiver.rows}) < 3010
    assert receiver.totals("route", TYPES["alloc_objects"]) == recorded(
        profile, "route", "alloc_objects"
    )


def test_it_gives_up_on_a_server_that_never_answers(record, push):
    record("burn_until_sampled()")
    with Receiver() as nobody:
        errors = push("a.inprof", server=nobody, env=SHORT, status=1)
    assert errors.count("cannot push to") == 1 and "1 unsent" in errors
    assert "run again, sends only what is missing" in errors


@pytest.mark.parametrize("launcher", [[COMMAND], [sys.executable, "-m", "inprof"]])
def test_run_pushes_and_hides_its_credentials(spawn, receiver, tmp_path, launcher):
    url = receiver.url.replace("//", "//user:pa%2Fssword@")
    program = "import os, time, sampled, support\nsupport.burn(0.2)\n"
    program += "sampled.burn_until_sampled(1)\nopen('ready', 'w')\n"
    program += "while os.path.exists('ready'): time.sleep(0.01)"
    flags = "--server", url, "--service=shop", "--headers=X-Key=s3cret"
    run = spawn(*launcher, "run", *flags, "--", sys.executable, "-c", program)
    wait_until((tmp_path / "ready").exists, "the program")
    line = Path(f"/proc/{run.pid}/cmdline").read_text()
    (tmp_path / "ready").unlink()
    assert run.wait(60) == 0
    assert "ssword" not in line and "s3cret" not in line and "--service=shop" in line
    headers = receiver.requests[0].headers
    assert (headers["Authorization"], headers["X-Key"]) == ("Basic dXNlcjpwYS9zc3dvcmQ=", "s3cret")
    assert receiver.totals("")[None] > 0.19e9
    assert os.listdir(tmp_path) == []


def test_the_keywords_take_pairs_mappings_and_lists(record, receiver):
    options = "service='shop', auth=('a', 'b:c'), headers={'X-Key': 'a, b=c'}, labels=['pid']"
    record("burn_until_sampled()", f"server={receiver.url + '/prefix/'!r}, {options}")
    (request,) = receiver.requests
    assert request.path == "/prefix/push.v1.PusherService/Push"
    assert (request.headers["Authorization"], request.headers["X-Key"]) == (
        "Basic YTpiOmM=",
        "a, b=c",
    )
    assert set(receiver.rows[0].labels) == {"pid"}


@pytest.mark.parametrize(
    "options",
    [
        {"auth": ("secret",)},
        {"auth": "a:secret\ud800"},
        {"headers": {"A": "secret\nB: c"}},
        {"headers": ["secret"]},
        {"server": "http://a:secret@"},
        {"server": "http://127.0.0.1:99999"},
        {"server": "http://127.0.0.1?secret"},
    ],
)
def test_a_bad_keyword_is_not_shown(options):
    with pytest.raises(inprof.UsageError, match=next(iter(options))) as caught:
        inprof.start(**{"server": "http://127.0.0.1:1", "service": "shop", **options})
    assert "secret" not in str(caught.value)
