"""What forking servers push is what they record.

PYROSCOPE_URL names a real server to hold that against, by its own queries. Without one, those cases
are skipped, and the same run against a stand-in.
"""

import collections
import json
import os
import sys
import time
import urllib.request
import uuid

import pytest
import python_apps
from ruby_support import SINATRA_ROUTES, Traffic, start_puma
from support import HOST

import inprof
from pushing import PATIENT, timing
from receiver import CPU, TYPES, Receiver, recorded
from running import wait_until

REAL = os.environ.get("PYROSCOPE_URL")
needs_real = pytest.mark.skipif(not REAL, reason="PYROSCOPE_URL names no Pyroscope server")


class Pyroscope:
    url = REAL

    def __init__(self):
        self.service, self._began = f"test-{uuid.uuid4().hex}", time.time()

    def ask(self, method, **fields):
        span = {"start": int(self._began - 60) * 1000, "end": int(time.time() + 60) * 1000}
        request = urllib.request.Request(
            f"{REAL}/querier.v1.QuerierService/{method}",
            json.dumps(span | fields).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.urlopen(request, timeout=60) as answer:
            return json.load(answer)

    def graph(self, type=CPU, selector="", **fields):
        selector = f'{{service_name="{self.service}"{selector}}}'
        fields |= {"profile_typeID": type, "label_selector": selector, "max_nodes": 100000}
        return self.ask("SelectMergeStacktraces", **fields)["flamegraph"]

    def totals(self, key, type=CPU):
        values = self.ask("LabelValues", name=key, matchers=[f'{{service_name="{self.service}"}}'])
        sums = collections.Counter()
        for value in [None, *values.get("names", ())]:
            sums[value] = int(self.graph(type, f",{key}={json.dumps(value or '')}").get("total", 0))
        return +sums


@pytest.fixture(params=["stand-in", pytest.param("real", marks=[needs_real, pytest.mark.release])])
def store(request, monkeypatch):
    window = {} if request.param == "real" else timing(window=1)
    for name, value in (PATIENT | window).items():
        monkeypatch.setenv(name, value)
    if request.param == "real":
        yield Pyroscope()
        return
    with Receiver(delay=0.5).listen() as receiver:  # as long as the server takes
        receiver.service = "shop"
        yield receiver


def compare(store, output, keys=("route", "method"), types=("cpu",)):
    profile = inprof.load(output)
    for key in keys:
        for name in types:
            pushed, local = store.totals(key, TYPES[name]), recorded(profile, key, name)
            assert pushed.keys() == local.keys() and local.keys() - {None}
            error = max(abs(pushed[value] / local[value] - 1) for value in local)
            print(f"{name} by {key}: {len(local)} values, off by at most {error:.4%}")
            assert error <= 0.001


def wait_for_window(store):
    wait_until(lambda: store.totals("route"), "a window")


@pytest.mark.parametrize(
    "configuration",
    [
        "from inprof.gunicorn import post_fork",
        "import inprof\ndef on_starting(server): inprof.start()",
    ],
    ids=["each-worker", "master"],
)
def test_gunicorn_with_four_workers(serve, store, tmp_path, configuration):
    ready = 'def post_worker_init(worker): worker.log.info("Ready")'
    (tmp_path / "gunicorn.conf.py").write_text(f"{configuration}\n{ready}\n")
    env = {"INPROF_SERVER": store.url, "INPROF_SERVICE": store.service, "INPROF_OUTPUT": "out/"}
    flags = f"--bind={HOST}:{{port}}", "--workers=4", "--no-control-socket", "flask_app:app"
    server = serve(python_apps.BIN / "gunicorn", *flags, env=python_apps.ENV | env)
    python_apps.send(server.wait_for_log("Ready", 4), rounds=15)
    wait_for_window(store)
    python_apps.send(server, rounds=15)
    assert server.stop() == 0
    compare(store, tmp_path / "out")


def test_puma(serve, store, tmp_path):
    options = f'rate: 1000, server: "{store.url}", service: "{store.service}"'
    options += ', auth: %w[a b], headers: { "A" => 1 }'
    start = f'require "inprof"\nInprof.start("out.inprof", {options})\n'
    server = start_puma(serve, tmp_path, "sinatra.ru", start, workers=2)
    Traffic(SINATRA_ROUTES).send(server, each=15)
    wait_for_window(store)
    Traffic(SINATRA_ROUTES).send(server, each=15)
    server.stop()
    compare(store, tmp_path / "out.inprof")


PROGRAM = """
import asyncio, sys, time, inprof

async def job(number):
    with inprof.tag(route=f"/{number}é", span_id=f"{number:016x}", trace_id=f"{number:032x}"):
        for _ in range(110):
            [[] for _ in range(20000)]
            await asyncio.sleep(0.1)

async def main():
    await asyncio.gather(job(1), job(2))

inprof.start("out.inprof", mode=sys.argv[1], server=sys.argv[2], service=sys.argv[3])
asyncio.run(main())
"""


@pytest.mark.release
@needs_real
@pytest.mark.parametrize(
    ("mode", "types"),
    [("wall", ["cpu", "wall", "await"]), ("alloc", ["alloc_objects", "alloc_space"])],
)
def test_each_mode_has_its_types_and_a_span_leads_to_its_samples(launch, tmp_path, mode, types):
    store = Pyroscope()
    assert launch([sys.executable, "-c", PROGRAM], mode, REAL, store.service).stderr == ""
    compare(store, tmp_path / "out.inprof", ["route"], types)
    span = f"{1:016x}"
    local = recorded(inprof.load(tmp_path / "out.inprof"), "span_id", types[0])[span]
    assert int(store.graph(TYPES[types[0]], span_selector=[span])["total"]) == local
    names = store.ask("LabelNames", matchers=[f'{{service_name="{store.service}"}}'])["names"]
    assert not {"span_id", "trace_id", "pid", "thread_id"} & set(names)


@pytest.mark.release
@needs_real
def test_a_window_past_the_limits_is_taken_whole(launch, tmp_path):
    store = Pyroscope()
    lines = [f"main;{'long' * 20}{number};leaf{number} 1" for number in range(40000)]
    lines.append(";".join(f"deep{number}" for number in range(3000)) + " 7")
    (tmp_path / "a.folded").write_text("\n".join(lines))
    launch(
        [
            python_apps.BIN / "inprof",
            "push",
            "a.folded",
            "--server",
            REAL,
            "--service",
            store.service,
        ]
    )
    graph = store.graph("process_cpu:samples:count:cpu:nanoseconds")
    assert int(graph["total"]) == 40007 and "deep2999" in graph["names"]
