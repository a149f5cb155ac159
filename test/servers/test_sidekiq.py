"""Sidekiq's jobs, from a real Redis, are tagged by their classes."""

import os
import re
import subprocess

import pytest
from ruby_support import APPS, RUBY, RUN
from support import PATIENCE, check_tags, check_workers

import inprof

MARKS = {"Work.heavy": "Heavy", "Work.medium": "Medium", "Work.light": "Mail::Light"}
EACH = 24


@pytest.mark.parametrize(
    ("launcher", "output"),
    [
        pytest.param((RUBY, "-S"), "jobs.inprof", id="hook"),
        pytest.param(RUN, "out.inprof", id="run", marks=pytest.mark.release),
    ],
)
def test_tasks_are_exact(serve, redis, tmp_path, launcher, output):
    env, jobs = {"REDIS_URL": redis.url}, APPS / "jobs.rb"
    subprocess.run([RUBY, jobs, str(EACH)], env=os.environ | env, check=True, timeout=PATIENCE)
    server = serve(*launcher, "sidekiq", "--concurrency", "4", "--require", jobs, env=env)
    server.wait_for_log("done: ", EACH * len(MARKS))
    assert server.stop() == 0

    judged = check_tags(inprof.load(tmp_path / output).samples(), MARKS, key="task")
    done = re.findall(r"done: (\S+) (\d+) (\S+)", server.log)
    check_workers(judged, [(task, int(pid), float(seconds)) for task, pid, seconds in done])
    tenants = {(sample.tags["task"], sample.tags.get("tenant")) for sample in judged}
    assert tenants == {("Heavy", "acme"), ("Medium", None), ("Mail::Light", None)}
    assert server.log.count("inprof: the tags: callable failed") == 1
