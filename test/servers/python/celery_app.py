"""Three tasks that share their code. START names the signal at which sampling starts, if any."""

import json
import os

import work
from celery import Celery, signals

import inprof
import inprof.celery

app = Celery()
app.conf.update(json.loads(os.environ["SETTINGS"]))
app.conf.inprof_task_tags = lambda task: {"customer": task.request.args[0]}


def run(task, customer):
    lines = work.half(task.name) + work.half(task.name)
    with open("done", "a") as done:
        done.write(lines)


for name in work.MARKS:
    app.task(name=name, bind=True)(run)


def start(**_details):
    inprof.start()


if "START" in os.environ:
    getattr(signals, os.environ["START"]).connect(start)
