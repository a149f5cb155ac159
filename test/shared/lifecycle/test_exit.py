"""Every way of ending keeps its status, and its samples."""

import re
import signal

import pytest

import inprof
from applicable import about_the_core

STATUSES = {
    "end": 0,
    "exit": 3,
    "exception": 1,
    "_exit": 4,
    "c_exit": 5,
    "thread_exit": 6,
    "sigint": -signal.SIGINT,
    "sigterm": -signal.SIGTERM,
    "abort": -signal.SIGABRT,
}
SUDDEN = {"python": ["sigterm", "abort"], "ruby": ["abort"]}


@pytest.mark.filterwarnings("ignore:.*had not finished sampling")
@pytest.mark.parametrize(
    ("way", "timer"),
    [
        pytest.param(way, timer, marks=[about_the_core] * (timer != "auto" and way != "end"))
        for way in STATUSES
        for timer in ("auto", "thread", "itimer")
    ],
)
def test_status_and_samples_are_kept(workload, interpreter, tmp_path, way, timer):
    result = workload("exits", way, timer, "out.inprof", status=STATUSES[way])
    assert "inprof:" not in result.stderr
    assert any(s.tags == {"role": "main"} for s in inprof.load(tmp_path / "out.inprof").samples())
    if way not in SUDDEN[interpreter.language]:
        assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]


@pytest.mark.once
@pytest.mark.parametrize("way", ["end", "exception", "_exit", "c_exit"])
def test_without_an_output_one_file_is_written_and_named(workload, tmp_path, way):
    (tmp_path / "tmp").mkdir()
    result = workload("exits", way, "auto", status=STATUSES[way], env={"TMPDIR": "tmp"})
    (file,) = tmp_path.glob("*.inprof")
    assert re.fullmatch(r"inprof-\w+-\d+\.inprof", file.name)
    assert re.findall("inprof: .*", result.stderr) == [f"inprof: wrote {file}"]
    assert inprof.load(file).stats["samples"] > 0
    assert not any((tmp_path / "tmp").iterdir())


@pytest.mark.once
@pytest.mark.parametrize("output", [[], ["out.inprof"]], ids=["none", "file"])
def test_the_file_is_written_where_the_process_started(workload, tmp_path, output):
    (tmp_path / "elsewhere").mkdir()
    workload("changes_directory", *output)
    assert [file.parent for file in tmp_path.rglob("*.inprof")] == [tmp_path]
