"""The host notices nothing."""

import json
import sys

import pytest

import inprof

each_timer = pytest.mark.parametrize("timer", ["auto", "thread", "itimer"])


@each_timer
def test_no_sleep_in_c_is_interrupted(python, timer):
    result = json.loads(python("short_sleeps.py", timer).stdout)
    assert result["samples"] > 30
    assert result["interrupted"] == 0


@each_timer
def test_no_program_is_killed_after_exec(python, timer):
    statuses = json.loads(python("execs.py", timer, 4, status=7).stdout)
    assert statuses == {way: [7] * 4 for way in statuses}


@each_timer
def test_sampling_goes_on_after_an_exec_that_failed(python, timer):
    python(f"""
        import os, inprof
        from sampled import burn_until_sampled
        inprof.start(timer={timer!r}, rate=1000)
        try:
            os.execv("/nowhere", ["nothing"])
        except FileNotFoundError:
            with inprof.tag(phase="after"):
                burn_until_sampled()
        assert any(sample.tags for sample in inprof.stop().samples())
    """)


FORK_WARNINGS = """
    import os, sys, threading, warnings
    from os import fork
    import inprof

    def count_warnings(forks):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for _ in range(forks):
                if fork() == 0:
                    if os.fork() == 0:
                        os._exit(0)
                    os.wait()
                    os._exit(len(caught) if threading.active_count() == 1 and forks > 1 else 0)
                assert os.wait()[1] == 0
        return len(caught)

    inprof.start("out/", timer=sys.argv[1], rate=1000)
    alone = count_warnings(15)
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    print(alone, count_warnings(1))
"""


@each_timer
@pytest.mark.skipif(sys.version_info < (3, 12), reason="fork does not warn")
def test_fork_warns_of_the_programs_own_threads_alone(python, timer):
    assert python(FORK_WARNINGS, timer).stdout.split() == ["0", "1"]


@each_timer
@pytest.mark.parametrize("forbidden", [[], ["close_range"]], ids=["plain", "no_close_range"])
def test_closing_all_descriptors_harms_neither_side(python, tmp_path, timer, forbidden):
    python("closes_descriptors.py", timer, *forbidden)
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["intact"]
    assert {file.read_bytes() for file in (tmp_path / "own").iterdir()} == {b""}
    profile = inprof.load(tmp_path / "out.inprof")
    lost = profile.stats["lost"]
    assert not any(count for cause, count in lost.items() if cause != "stack")
    cpu = sum(sample.values["cpu"] for sample in profile.samples() if sample.tags) / 1e9
    assert cpu == pytest.approx(result["cpu"], rel=0.15)


def test_guarded_functions_behave_as_before(python):
    python("""
        import os, pickle, signal, threading, inprof

        def describe():
            return [(repr(f), hash(f), f.__doc__, f.__text_signature__, pickle.dumps(f))
                    for f in (os.fork, os.execv, os._exit)]

        def refused(error, function, *arguments):
            try:
                function(*arguments)
            except error:
                return inprof.running()

        before = describe()
        inprof.start()
        assert describe() == before
        assert refused(TypeError, os.fork, 1)
        assert refused(TypeError, os.execv)
        assert refused(TypeError, os._exit, "1")
        assert refused(OverflowError, os._exit, 1 << 40)
        assert refused(TypeError, signal.signal, signal.SIGPROF, "not a handler")
        inprof.stop()
    """)


def test_memory_stays_level_under_five_million_tag_values(python, tmp_path):
    sizes = json.loads(python("distinct_tags.py").stdout)
    print(f"grew by {(max(sizes) - sizes[0]) / 2**20:.2f} MiB")
    assert max(sizes) - sizes[0] < 4 << 20
    assert len({s.tags.get("request") for s in inprof.load(tmp_path / "out").samples()}) > 20
