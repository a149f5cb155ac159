"""Real functions of one name stay apart in a diff, and a filter's patterns reach each binding."""

import json

import pytest

import inprof

pytestmark = pytest.mark.once

PYTHON = {
    "suffix": ".py",
    "burn": """import inprof
def burn(count):
    goal = inprof.stats()["samples"] + count
    while count and inprof.stats()["samples"] < goal: sum(range(10_000))
""",
    "init": "burn(COUNT)\n",
    "main": """import os, runpy, sys, inprof
from burn import burn
a, b, c, d = map(int, sys.argv[2:])
first = lambda: burn(c)
second = lambda: burn(d)
inprof.start(sys.argv[1], rate=1000)
for name, count in ("alpha", a), ("beta", b):
    with inprof.tag(route=f"/{name}"):
        runpy.run_path(f"{sys.path[0]}/{name}/init.py", {"burn": burn, "COUNT": count})
first() if c else None
second() if d else None
profile = inprof.stop()
for tags in {"route!": "/alpha", "route": "/*"}, {"route!": ""}:
    print(*sorted({sample.tags["route"] for sample in profile.filter(tags).samples()}))
""",
}
RUBY = {
    "suffix": ".rb",
    "burn": """def burn(count)
  goal = Inprof.stats[:samples] + count
  10_000.times {} while count > 0 && Inprof.stats[:samples] < goal
end
""",
    "init": "burn($count)\n",
    "main": """require "inprof"
require_relative "burn"
A, B, C, D = ARGV.drop(1).map(&:to_i)
first = -> { burn(C) }
second = -> { burn(D) }
Inprof.start(ARGV[0], rate: 1000)
{ "alpha" => A, "beta" => B }.each do |name, count|
  $count = count
  Inprof.tag(route: "/#{name}") { load "#{__dir__}/#{name}/init.rb" }
end
first.call if C > 0
second.call if D > 0
profile = Inprof.stop
[{ "route!" => "/alpha", route: "/*" }, { route!: "" }].each do |tags|
  puts profile.filter(tags:).samples.map { _1.tags["route"] }.uniq.sort.join(" ")
end
""",
}


@pytest.fixture
def record(interpreter, launch, tmp_path):
    """Writes a checkout whose lines have moved down by `moved`, and runs it."""
    words = RUBY if interpreter.language == "ruby" else PYTHON

    def run(checkout, moved, *counts):
        files = {"main": "main", "burn": "burn", "alpha/init": "init", "beta/init": "init"}
        for name, text in files.items():
            path = tmp_path / checkout / (name + words["suffix"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n" * moved + words[text])
        output = f"{checkout}.inprof"
        main = f"{checkout}/main{words['suffix']}"
        assert launch(interpreter.command, main, output, *counts).stdout == "/beta\n/alpha /beta\n"
        return inprof.load(tmp_path / output)

    return run


def shares(before, after, wanted):
    """The shares on each side, for the functions that `wanted` picks, in order of place."""
    rows = json.loads(before.diff(after, shares=True, json=True))["functions"]
    rows = sorted(filter(wanted, rows), key=lambda row: (row["file"], row["line"]))
    assert all(row["matched"] for row in rows)
    return [(row["total"]["before"], row["total"]["after"]) for row in rows]


def is_lambda(row):
    return ("<lambda>" in row["name"] or "block in <main>" in row["name"]) and row["line"] < 7


def test_each_keeps_its_own_row_in_another_checkout_with_moved_lines(record):
    before, after = record("old", 0, 30, 8, 8, 30), record("new", 1, 8, 30, 30, 8)
    alpha, beta = shares(before, after, lambda row: "/init." in row["file"])
    first, second = shares(before, after, is_lambda)
    for more, less in (beta, alpha), (first, second):
        assert 0 < more[0] < more[1]
        assert 0 < less[1] < less[0]


def test_two_lambdas_of_an_unchanged_file_are_two_though_each_ran_on_one_side(record):
    before, after = record("old", 0, 8, 8, 20, 0), record("new", 0, 8, 8, 0, 20)
    assert sorted(pair.index(0) for pair in shares(before, after, is_lambda)) == [0, 1]
