"""A forked child has a recording of its own."""

import json

import pytest

import inprof
from accounting import check_count, total_of
from intervals import sample_until_decided


def check_tree(profile, printed):
    assert profile.stats["processes"] == 3
    samples = list(profile.samples())
    works = [json.loads(line) for line in printed.splitlines()]
    assert [work["work"] for work in works] == ["before", "child 0", "child 1", "after"]
    for work in works:
        own = [sample for sample in samples if sample.tags.get("work") == work["work"]]
        assert {sample.pid for sample in own} == {work["pid"]}
        check_count(own, work)
        origin = "forker" if work["work"].startswith("child") else None
        assert {sample.tags.get("origin") for sample in own} == {origin}
    return works


@pytest.mark.parametrize("way", ["_exit", "exit", "exec", "library", "thread"])
def test_a_file_holds_each_process_once(workload, tmp_path, way):
    result = workload("forks", way, "out.inprof")
    assert "inprof:" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out.inprof"]
    check_tree(inprof.load(tmp_path / "out.inprof"), result.stdout)


@pytest.mark.once
@pytest.mark.parametrize("timer", ["thread", "itimer"])
def test_the_timers_of_the_tick_are_armed_again_in_a_child(workload, tmp_path, timer):
    result = workload("forks", "_exit", "out.inprof", env={"INPROF_TIMER": timer})
    profile = inprof.load(tmp_path / "out.inprof")
    assert profile.stats["timer"] == timer
    check_tree(profile, result.stdout)


@pytest.mark.statistics
def test_the_time_of_parent_and_children_is_true(workload, tmp_path):
    def one_round():
        result = workload("forks", "_exit", "out.inprof", env={"SAMPLES_OF_WORK": "60"})
        profile = inprof.load(tmp_path / "out.inprof")
        return {
            work["work"]: total_of(profile.filter({"work": work["work"]}).samples(), [work], 0.3)
            for work in check_tree(profile, result.stdout)
        }

    sample_until_decided(one_round)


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
    result = workload("forks", "_exit", "out.inprof", env={"INPROF_SUBPROCESSES": "false"})
    assert "child" not in result.stdout
    profile = inprof.load(tmp_path / "out.inprof")
    assert {sample.tags.get("work") for sample in profile.samples()} - {None} == {"before", "after"}
    assert profile.stats["processes"] == 1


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
