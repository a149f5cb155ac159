"""Every way of ending keeps its status, and its samples."""

import re
import signal

import pytest

import inprof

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


@pytest.mark.filterwarnings("ignore:.*had not finished sampling")
@pytest.mark.parametrize("timer", ["auto", "thread", "itimer"])
@pytest.mark.parametrize("way", STATUSES)
def test_status_and_samples_are_kept(python, tmp_path, way, timer):
    result = python("exits.py", way, timer, "out.inprof", status=STATUSES[way])
    assert "inprof:" not in result.stderr
    assert any(s.tags == {"role": "main"} for s in inprof.load(tmp_path / "out.inprof").samples())
    if way not in ("sigterm", "abort"):
        assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]


@pytest.mark.once
@pytest.mark.parametrize("way", ["end", "exception", "_exit", "c_exit"])
def test_without_an_output_one_file_is_written_and_named(python, tmp_path, way):
    (tmp_path / "tmp").mkdir()
    result = python("exits.py", way, "auto", status=STATUSES[way], env={"TMPDIR": "tmp"})
    (file,) = tmp_path.glob("*.inprof")
    assert re.fullmatch(r"inprof-\w+-\d+\.inprof", file.name)
    assert re.findall("inprof: .*", result.stderr) == [f"inprof: wrote {file}"]
    assert inprof.load(file).stats["samples"] > 0
    assert not any((tmp_path / "tmp").iterdir())


@pytest.mark.once
@pytest.mark.parametrize("output", [None, "out.inprof"])
def test_the_file_is_written_where_the_process_started(python, tmp_path, output):
    (tmp_path / "elsewhere").mkdir()
    python(f"import os, inprof; inprof.start({output!r}); os.chdir('elsewhere')")
    assert [file.parent for file in tmp_path.rglob("*.inprof")] == [tmp_path]


def test_an_exit_hook_can_stop_and_read_the_profile(python, tmp_path):
    result = python("""
        import atexit, inprof
        atexit.register(lambda: print(type(inprof.stop()).__name__))
        inprof.start()
    """)
    assert (result.stdout, result.stderr) == ("Profile\n", "")
    assert not list(tmp_path.glob("*.inprof"))


def test_it_is_too_late_to_start_once_the_interpreter_exits(python):
    result = python("""
        import atexit
        atexit.register(lambda: inprof.start())
        import inprof
    """)
    assert "the interpreter is exiting" in result.stderr
