"""Routes that share their code have their true shares, in each language."""

import time

import pytest
import python_apps
from ruby_support import SINATRA_ROUTES, Traffic, start_puma
from support import HOST, check_tags, request

import inprof
from intervals import effective_count, sample_until_decided, share, total, weights_of

pytestmark = pytest.mark.statistics

RATE = 2000
EACH = 12  # requests for each route in a round


def check_shares(server, directory, marks, send):
    """send() loads the server, which has one worker, and gives the accounts of that."""

    def one_round():
        began, accounts = time.time(), send()
        assert request(server.port, "/snapshot")[0] == 200
        samples = inprof.load(directory / "snapshot.inprof").samples()
        judged = check_tags((sample for sample in samples if sample.time >= began), marks)
        weights, spent = weights_of(judged), sum(seconds for *_, seconds in accounts)
        count = effective_count(weights)
        readings = {"all": total(sum(weights), spent, count, within=0.05)}
        for route in marks.values():
            seen = sum(weights_of(sample for sample in judged if sample.tags["route"] == route))
            truth = sum(seconds for name, _, seconds in accounts if name == route)
            readings[route] = share(seen / sum(weights), truth / spent, count, within=0.02)
        return readings

    sample_until_decided(one_round, max_rounds=120)


def test_gunicorn(serve, tmp_path):
    (tmp_path / "gunicorn.conf.py").write_text("from inprof.gunicorn import post_fork")
    flags = f"--bind={HOST}:{{port}}", "--threads=4", "--no-control-socket", "flask_app:app"
    env = python_apps.ENV | {"INPROF_RATE": RATE}
    server = serve(python_apps.BIN / "gunicorn", *flags, env=env).wait_for_port()
    marks = python_apps.marks_for()
    check_shares(server, tmp_path, marks, lambda: python_apps.parse(python_apps.send(server, EACH)))


def test_puma(serve, tmp_path):
    start = f'require "inprof"\nInprof.start(rate: {RATE})'
    server = start_puma(serve, tmp_path, "sinatra.ru", start)
    marks = Traffic(SINATRA_ROUTES).marks
    check_shares(
        server, tmp_path, marks, lambda: Traffic(SINATRA_ROUTES).send(server, EACH).accounts
    )
