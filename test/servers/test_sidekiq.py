"""Sidekiq's jobs, from a real Redis, are tagged by their classes."""

import collections
import os
import re
import subprocess

import pytest
from ruby_support import APPS, RUBY, RUN
from support import PATIENCE, check_routes

import inprof

MARKS = {"Work.heavy": "Heavy", "Work.medium": "Medium", "Work.light": "Mail::Light"}
EACH = 50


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

    truth = collections.Counter()
    for task, seconds in re.findall(r"done: (\S+) \d+ (\S+)", server.log):
        truth[task] += float(seconds)
    judged = check_routes(inprof.load(tmp_path / output), MARKS, truth, key="task")
    tenants = {(sample.tags["task"], sample.tags.get("tenant")) for sample in judged}
    assert tenants == {("Heavy", "acme"), ("Medium", None), ("Mail::Light", None)}
    assert server.log.count("inprof: the tags: callable failed") == 1
