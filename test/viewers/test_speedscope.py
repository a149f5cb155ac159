"""speedscope itself, from npm, opens what we write for it."""

import base64
import collections
import json
from pathlib import Path

import pytest

import inprof

APP = Path(__file__).parents[2] / "build/tools/npm/node_modules/speedscope/dist/release/index.html"


def open_and_export(page, path):
    """Gives the file that speedscope saves, once it has imported ours."""
    script = path.with_name("profile.js")
    encoded = base64.b64encode(path.read_bytes()).decode()
    script.write_text(f"speedscope.loadFileFromBase64({json.dumps(path.name)}, '{encoded}')")
    page.goto(f"{APP.resolve().as_uri()}#localProfilePath={script}")
    with page.expect_download() as download:
        page.get_by_text("Export").click()
    return json.loads(Path(download.value.path()).read_text())


def self_times(exported, profile):
    frames, stack, times, last = exported["shared"]["frames"], [], collections.Counter(), 0
    for event in profile["events"]:
        if stack:
            times[tuple(stack)] += event["at"] - last
        last = event["at"]
        stack = [*stack, frames[event["frame"]]["name"]] if event["type"] == "O" else stack[:-1]
    return +times


@pytest.mark.parametrize(
    ("suffix", "column"), [(".speedscope.json", "cpu"), (".pb.gz", "cpu"), (".folded", "samples")]
)
def test_it_agrees_on_every_stack(python, page, tmp_path, suffix, column):
    python("routes.py", "out.inprof")
    profile = inprof.load(tmp_path / "out.inprof")
    profile.save(tmp_path / f"out{suffix}")
    exported = open_and_export(page, tmp_path / f"out{suffix}")
    truth = collections.defaultdict(collections.Counter)
    for sample in profile.samples():
        for group in None, sample.thread_name:
            truth[group][tuple(frame.name for frame in sample.stack)] += sample.values[column]
    whole, *threads = exported["profiles"]
    assert self_times(exported, whole) == +truth[None]
    assert (len(threads) >= 2) == (suffix == ".speedscope.json")
    for thread in threads:
        assert self_times(exported, thread) == truth[thread["name"].partition(" (pid")[0]]


def test_odd_names_stay_as_they_are(page, tmp_path):
    odd = "</script>\"'\\ \u2028 é"
    (tmp_path / "in.folded").write_text(f"main;{odd} 3\n")
    inprof.load(tmp_path / "in.folded").save(tmp_path / "out.speedscope.json")
    exported = open_and_export(page, tmp_path / "out.speedscope.json")
    assert self_times(exported, exported["profiles"][0]) == {("main", odd): 3}
