"""A forked child has a recording of its own."""

import json

import pytest

import inprof


def check_tree(profile, printed):
    assert profile.stats["processes"] == 3
    samples = list(profile.samples())
    for work in map(json.loads, printed.splitlines()):
        own = [sample for sample in samples if sample.tags.get("work") == work["work"]]
        assert {sample.pid for sample in own} == {work["pid"]}
        assert sum(s.values["cpu"] for s in own) / 1e9 == pytest.approx(work["cpu"], rel=0.3)
        origin = "forker" if work["work"].startswith("child") else None
        assert {sample.tags.get("origin") for sample in own} == {origin}


@pytest.mark.parametrize("way", ["_exit", "exit", "exec", "multiprocessing", "thread"])
def test_a_file_holds_each_process_once(python, tmp_path, way):
    result = python("forks.py", way, "out.inprof")
    assert "inprof:" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    check_tree(inprof.load(tmp_path / "out.inprof"), result.stdout)


@pytest.mark.once
def test_a_directory_gets_files_from_each_process(python, tmp_path):
    result = python("forks.py", "_exit", "out/")
    files = list((tmp_path / "out").iterdir())
    assert [file.suffix for file in files] == [".inprof"] * 3
    assert [len({s.pid for s in inprof.load(file).samples()}) for file in files] == [1] * 3
    check_tree(inprof.load(tmp_path / "out"), result.stdout)


@pytest.mark.once
def test_without_an_output_the_parent_alone_writes_a_file(python, tmp_path):
    result = python("forks.py", "exit")
    (file,) = tmp_path.iterdir()
    assert result.stderr == f"inprof: wrote {file}\n"
    check_tree(inprof.load(file), result.stdout)


@pytest.mark.once
def test_children_can_be_left_out(python, tmp_path):
    python("forks.py", "_exit", "out.inprof", env={"INPROF_SUBPROCESSES": "false"})
    profile = inprof.load(tmp_path / "out.inprof")
    assert {sample.tags.get("work") for sample in profile.samples()} - {None} == {"before", "after"}


@pytest.mark.once
def test_stop_ends_the_sampling_in_children(python):
    python("""
        import os, time, inprof
        inprof.start()
        readable, writable = os.pipe()
        if os.fork() == 0:
            os.write(writable, b"%d" % inprof.running())
            deadline = time.monotonic() + 10
            while inprof.running() and time.monotonic() < deadline:
                time.sleep(0.01)
            os._exit(inprof.running())
        assert os.read(readable, 1) == b"1"
        inprof.stop()
        assert os.wait()[1] == 0
    """)


@pytest.mark.once
def test_start_in_a_child_takes_over(python, tmp_path):
    python("""
        import os, inprof
        from support import burn
        inprof.start("parent.inprof")
        if os.fork() == 0:
            inprof.start("child.inprof", rate=500)
            burn(0.05)
            os._exit(inprof.stop() is None)
        assert os.wait()[1] == 0 and inprof.running()
    """)
    stats = inprof.load(tmp_path / "child.inprof").stats
    assert (stats["requested_rate"], stats["processes"]) == (500, 1)
    assert inprof.load(tmp_path / "parent.inprof").stats["requested_rate"] == 100


@pytest.mark.once
def test_forks_amid_threads_and_snapshots_do_not_hang(python):
    python("""
        import os, threading, inprof
        done = threading.Event()

        def churn():
            while not done.is_set():
                thread = threading.Thread(target=inprof.snapshot)
                thread.start()
                thread.join()

        inprof.start(rate=5000)
        churner = threading.Thread(target=churn)
        churner.start()
        for _ in range(100):
            if os.fork() == 0:
                os._exit(inprof.stats()["error"] is not None or not inprof.running())
            assert os.wait()[1] == 0
        done.set()
        churner.join()
        assert inprof.stop().stats["processes"] == 101
    """)
