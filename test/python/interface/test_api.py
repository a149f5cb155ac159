"""Starting, stopping, and the profile that comes of it."""

import pickle
import time
from pathlib import Path

import pytest

import inprof


def test_start_and_stop_leave_no_file(python, tmp_path):
    (tmp_path / "tmp").mkdir()
    program = """
        import inprof
        from sampled import burn_until_sampled
        assert inprof.stop() is None and not inprof.running() and inprof.stats()["samples"] == 0
        for _ in range(2):
            assert inprof.start(rate=1000) is None and inprof.running()
            try:
                inprof.start()
            except inprof.Error as error:
                print(error)
            burn_until_sampled()
            early = inprof.snapshot()
            burn_until_sampled()
            stats = inprof.stop().stats
            assert 0 < early.stats["samples"] < stats["samples"] == inprof.stats()["samples"]
            assert stats.keys() == inprof.stats().keys()
            assert inprof.stop() is None and not inprof.running()
    """
    result = python(program, env={"TMPDIR": "tmp"})
    assert (result.stdout.count("already started"), result.stderr) == (2, "")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["program.py", "tmp"]


def test_snapshot_needs_sampling():
    with pytest.raises(inprof.Error, match="not running"):
        inprof.snapshot()


def test_run_is_filled_in_when_its_block_ends_by_any_means(python):
    result = python("""
        import inprof
        from sampled import burn_until_sampled
        try:
            with inprof.run(rate=1000) as profile:
                burn_until_sampled()
                profile.report()
        except inprof.Error as error:
            print(error)
        assert profile.stats["samples"] > 0 and not inprof.running()
    """)
    assert "not filled in" in result.stdout


def test_run_inside_sampling_gives_a_slice(python):
    python("""
        import inprof
        from sampled import burn_until_sampled

        def work(name):
            with inprof.tag(work=name):
                burn_until_sampled()

        def names(profile):
            return "".join(sorted({s.tags.get("work", "") for s in profile.samples()}))

        inprof.start(rate=1000)
        work("a")
        with inprof.run(rate=5) as outer:
            work("b")
            with inprof.run("inner.inprof") as inner:
                work("c")
            work("d")
        work("e")
        profiles = inprof.stop(), outer, inner, inprof.load("inner.inprof")
        assert list(map(names, profiles)) == ["abcde", "bcd", "c", "c"]
        assert outer.stats["requested_rate"] == 1000
        assert inner.stats["duration"] < outer.stats["duration"] < profiles[0].stats["duration"]
    """)


def test_threads_have_their_names(python):
    python("""
        import threading, inprof
        from sampled import burn_until_seen
        go, ids = threading.Event(), {}

        def work(name, rename=False):
            go.wait()
            if rename:
                threading.current_thread().name = name
            ids[name] = threading.get_native_id()
            with inprof.tag(name=name):
                burn_until_seen(lambda sample: sample.tags.get("name") == name)

        def begin(name, *arguments):
            thread = threading.Thread(target=work, name=name, args=arguments)
            thread.start()
            return thread

        threads = [begin("older", "older")]
        inprof.start(rate=1000)
        threads += [begin(name, name) for name in ["a name of more than fifteen bytes, é"]]
        threads += [begin("first", "by itself", True), begin("first", "by another")]
        threads[-1].name = "by another"
        go.set()
        work("MainThread")
        for thread in threads:
            thread.join()
        samples = [s for s in inprof.stop().samples() if s.tags]
        seen = {(s.tags["name"], s.thread_name, s.thread_id) for s in samples}
        assert seen == {(name, name, id) for name, id in ids.items()}, seen
    """)


@pytest.mark.once
def test_starts_and_stops_from_many_threads_do_no_harm(python):
    python("""
        import contextlib, inprof
        from concurrent.futures import ThreadPoolExecutor
        from support import burn

        def churn(_):
            for _ in range(50):
                with contextlib.suppress(inprof.Error), inprof.run(rate=10000):
                    burn(0.0005)
                    inprof.stats()
                    inprof.snapshot()

        list(ThreadPoolExecutor(3).map(churn, range(3)))
        assert not inprof.running()
    """)


def test_samples_and_stats(python, tmp_path):
    began = time.time()
    python("routes.py", "out.inprof")
    profile = inprof.load(tmp_path / "out.inprof")
    samples, stats = list(profile.samples()), profile.stats
    times = [sample.time for sample in samples]
    assert times == sorted(times) and began < times[0] < times[-1] < time.time()
    assert sum(sample.values["cpu"] for sample in samples) == pytest.approx(stats["cpu"] * 1e9)
    assert {"samples", "lost", "rate", "timer", "threads", "overhead"} <= stats.keys()
    assert stats["threads"] == 2 and 0 < stats["overhead"] < stats["cpu"]

    sample = next(s for s in samples if "/cart" in s.tags.values() and len(s.stack) == 3)
    assert sample.tags == {"region": "eu", "route": "/cart"}
    assert sample.values.keys() == {"samples", "cpu"}
    assert [
        (f.name, Path(f.file).read_text().splitlines()[f.line - 1]) for f in sample.stack[:2]
    ] == [
        ("__main__.<module>", "    Cart().total()"),
        ("__main__.Cart.total", "        burn(0.1)"),
    ]
    assert pickle.loads(pickle.dumps(sample)) == sample
    assert "support.burn" in profile.report()
    by_route = profile.report(by="route")
    assert by_route.index("/cart") < by_route.index("/search")


@pytest.mark.once
def test_load_merges_files_and_directories(python, tmp_path):
    (tmp_path / "shared").mkdir()
    for output in "shared", "shared", "a.inprof":
        python("routes.py", output)
    parts = [inprof.load(tmp_path / "shared"), inprof.load(bytes(tmp_path / "a.inprof"))]
    merged = inprof.load(tmp_path / "shared", str(tmp_path / "a.inprof"))
    assert [profile.stats["processes"] for profile in (*parts, merged)] == [2, 1, 3]
    assert merged.stats["samples"] == sum(part.stats["samples"] for part in parts)

    merged.save(tmp_path / "merged.inprof")
    saved = inprof.load(tmp_path / "merged.inprof")
    assert (list(saved.samples()), saved.stats) == (list(merged.samples()), merged.stats)
    with pytest.raises(inprof.UsageError, match=r"\.pb\.gz"):
        merged.save(tmp_path / "merged.txt")
    with pytest.raises(inprof.Error, match="nowhere"):
        merged.save(tmp_path / "nowhere" / "merged.inprof")
    with pytest.raises(inprof.UsageError, match="at least one"):
        inprof.load()


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.inprof", b"\x95\xa6inprof"),
        ("a.pb.gz", b"\x1f\x8b"),
        ("a.pprof", b"\x1f\x8b"),
        ("a.folded", b""),
    ],
)
def test_an_output_file_is_replaced_atomically(python, tmp_path, name, start):
    file = tmp_path / name
    file.write_bytes(b"old")
    with file.open("rb") as old:
        python("routes.py", name)
        assert old.read() == b"old"
    assert file.read_bytes().startswith(start) and file.stat().st_size > 100
    assert list(tmp_path.iterdir()) == [file]
