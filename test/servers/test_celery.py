"""Celery's workers, whose children end in os._exit."""

import itertools
import json

import celery
import pytest
from python_apps import BIN, ENV, NAMES, ROUNDS, cases, check

import inprof
import inprof.celery

# The signal at which the app starts sampling, and the output.
STARTS = {
    "master": ("worker_init", "cpu.inprof"),
    "child": ("worker_process_init", "profiles/"),
    "run": (None, "cpu.inprof"),
}
POOLS = {
    "prefork": [],
    "recycled": [f"--max-tasks-per-child={ROUNDS * 5 // 6}"],  # It takes four children.
    "no-event-loop": [],
    "threads": ["--pool=threads"],
}


@pytest.mark.parametrize(
    ("start", "pool"),
    cases(
        [case for case in itertools.product(STARTS, POOLS) if case != ("child", "threads")],
        [("run", "recycled"), ("master", "no-event-loop")],
    ),
)
def test_tasks(serve, redis, tmp_path, start, pool):
    settings = {"broker_url": redis.url, "worker_enable_remote_control": False}
    if pool == "no-event-loop":  # With such a broker, billiard's children take over SIGPROF.
        (queue := tmp_path / "queue").mkdir()
        folders = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(queue))
        settings |= {"broker_url": "filesystem://", "broker_transport_options": folders}
    with celery.Celery(set_as_current=False) as client:
        client.conf.update(settings)
        for _, name in itertools.product(range(ROUNDS), NAMES):
            client.send_task(name, [f"of-{name}"])

    event, output = STARTS[start]
    server = serve(
        *([] if event else [BIN / "inprof", "run", "-o", output, "--"]),
        *(BIN / "celery", "--app=celery_app", "worker", "--concurrency=2", *POOLS[pool]),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        "--prefetch-multiplier=0",
        env=ENV
        | {"SETTINGS": json.dumps(settings)}
        | ({"START": event, "INPROF_OUTPUT": output} if event else {}),
    )
    (done := tmp_path / "done").touch()
    server.wait_until(lambda: done.read_text().count("\n") == 6 * ROUNDS, "the last task")
    assert server.stop() == 0
    assert "Traceback" not in server.log
    samples = check(tmp_path / output, done.read_text(), "{}", key="task")
    assert all(sample.tags["customer"] == f"of-{sample.tags['task']}" for sample in samples)
    assert pool != "recycled" or len({sample.pid for sample in samples}) >= 4


@pytest.mark.parametrize(("setting", "complaints"), [(None, 0), ("no_such_module.tags", 1)])
def test_tasks_that_nest_or_fail_leave_no_tags(setting, complaints, capfd):
    app = celery.Celery(set_as_current=False)
    app.conf.inprof_task_tags = setting

    @app.task(name="inner", shared=False)
    def inner():
        raise ValueError(inprof.current_tags())

    @app.task(name="outer", shared=False)
    def outer():
        return inner.apply().result.args[0], inprof.current_tags()

    assert outer.apply().result == ({"task": "inner"}, {"task": "outer"})
    assert inprof.current_tags() == {}
    assert capfd.readouterr().err.count("inprof_task_tags failed") == complaints
