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


@pytest.mark.parametrize("way", ["_exit", "exit", "exec", "library", "thread"])
def test_a_file_holds_each_process_once(workload, tmp_path, way):
    result = workload("forks", way, "out.inprof")
    assert "inprof:" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    check_tree(inprof.load(tmp_path / "out.inprof"), result.stdout)


@pytest.mark.once
def test_a_directory_gets_files_from_each_process(workload, tmp_path):
    result = workload("forks", "_exit", "out/")
    files = list((tmp_path / "out").iterdir())
    assert [file.suffix for file in files] == [".inprof"] * 3
    assert [len({s.pid for s in inprof.load(file).samples()}) for file in files] == [1] * 3
    check_tree(inprof.load(tmp_path / "out"), result.stdout)


@pytest.mark.once
def test_without_an_output_the_parent_alone_writes_a_file(workload, tmp_path):
    result = workload("forks", "exit")
    (file,) = tmp_path.iterdir()
    assert result.stderr == f"inprof: wrote {file}\n"
    check_tree(inprof.load(file), result.stdout)


@pytest.mark.once
def test_children_can_be_left_out(workload, tmp_path):
    workload("forks", "_exit", "out.inprof", env={"INPROF_SUBPROCESSES": "false"})
    profile = inprof.load(tmp_path / "out.inprof")
    assert {sample.tags.get("work") for sample in profile.samples()} - {None} == {"before", "after"}


@pytest.mark.once
def test_stop_ends_the_sampling_in_children(workload):
    workload("stops_children")


@pytest.mark.once
def test_start_in_a_child_takes_over(workload, tmp_path):
    workload("child_takes_over")
    stats = inprof.load(tmp_path / "child.inprof").stats
    assert (stats["requested_rate"], stats["processes"]) == (500, 1)
    assert inprof.load(tmp_path / "parent.inprof").stats["requested_rate"] == 100


@pytest.mark.once
def test_forks_amid_threads_and_snapshots_do_not_hang(workload):
    assert int(workload("forks_amid_threads").stdout) == 101
