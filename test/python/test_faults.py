"""A fault is an error from start or a counted loss, and never harms the host."""

import io
import json

import msgpack
import pytest

import inprof

pytestmark = pytest.mark.once

TAKE_SIGPROF = {
    "python": "signal.signal(signal.SIGPROF, lambda *_: calls.append(1))",
    "c": "helpers.take_sigprof_from_c()",
    "default": "signal.signal(signal.SIGPROF, signal.SIG_DFL)",
}


@pytest.mark.parametrize("owner", ["python", "c"])
def test_a_signal_that_is_owned_is_refused_and_another_serves(python, owner):
    result = python(f"""
        import signal, inprof
        from support import burn, helpers
        calls = []
        {TAKE_SIGPROF[owner]}
        try:
            inprof.start()
        except inprof.Error as error:
            print(error)
        with inprof.run(signal=signal.SIGUSR2, rate=1000) as profile:
            burn(0.05)
        assert profile.stats["samples"] > 0 and not calls
    """)
    assert "SIGPROF" in result.stdout and "signal=" in result.stdout


@pytest.mark.parametrize("timer", ["auto", "thread", "itimer"])
@pytest.mark.parametrize("taker", TAKE_SIGPROF)
def test_a_signal_taken_later_ends_the_sampling_and_says_so_once(python, taker, timer):
    result = python(f"""
        import signal, inprof
        from sampled import burn_until_sampled
        from support import burn, helpers
        calls = []
        inprof.start(timer={timer!r}, rate=5000)
        burn_until_sampled()
        {TAKE_SIGPROF[taker]}
        for _ in range(500):
            burn(0.02)
            if not inprof.running():
                break
        assert not inprof.running() and not calls
        stats = inprof.stop().stats
        assert stats["samples"] > 0 and "SIGPROF" in stats["error"]
    """)
    (line,) = result.stderr.splitlines()
    assert "SIGPROF" in line and "`signal`" in line


@pytest.mark.parametrize(
    "output",
    ["locked/a.inprof", "locked/", "locked/new/", "kept.inprof", "no/a.inprof", "kept.inprof/a/"],
)
def test_an_unwritable_output_is_an_error_from_start(python, output):
    result = python(f"""
        import os, tempfile, inprof
        if os.getuid() == 0:
            os.setuid(65534)
        with tempfile.TemporaryDirectory(dir="/tmp") as directory:
            os.chdir(directory)
            os.mkdir("locked", 0o555)
            os.close(os.open("kept.inprof", os.O_CREAT, 0o444))
            try:
                inprof.start({output!r})
            except inprof.Error as error:
                print(error)
            assert not inprof.running()
            assert sorted(os.listdir()) == ["kept.inprof", "locked"]
            inprof.start("fine.inprof")
            inprof.stop()
    """)
    assert output.rstrip("/") in result.stdout and "can be written" in result.stdout


def test_a_full_disk_is_a_counted_loss(python, tmp_path):
    result = python("full_disk.py")
    figures = json.loads(result.stdout)
    (line,) = result.stderr.splitlines()
    assert "cannot write" in line
    profile = inprof.load(tmp_path / "out")
    assert profile.stats["lost"]["disk"] == figures["stats"]["lost"]["disk"] > 0
    assert profile.stats["cpu"] == pytest.approx(figures["cpu"], rel=0.15)
    assert {"before", "after"} <= {sample.tags.get("phase") for sample in profile.samples()}
    assert "(lost)" in profile.report()


@pytest.mark.parametrize("moment", ["start", "stop", "save", "exit"])
def test_a_file_size_limit_never_kills_the_host(python, moment):
    result = python(f"""
        import resource, signal, sys, inprof
        from support import burn
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

        def at(moment):
            if moment == {moment!r}:
                resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))

        try:
            at("start")
            inprof.start("out.pb.gz")
            burn(0.03)
            at("stop")
            profile = inprof.stop()
            at("save")
            profile.save("saved.inprof")
            inprof.start("last.inprof")
            at("exit")
        except inprof.Error as error:
            print(error, file=sys.stderr)
    """)
    assert "File too large" in result.stderr


@pytest.mark.parametrize(
    ("forbidden", "timer"),
    [(["perf_event_open"], "thread"), (["perf_event_open", "timer_create"], "itimer")],
)
def test_auto_falls_back_and_a_named_timer_does_not(python, forbidden, timer):
    result = python(f"""
        import inprof
        from sampled import burn_until_sampled
        from support import helpers
        for call in {forbidden}:
            assert helpers.forbid(call.encode()) == 0
        try:
            inprof.start(timer="perf")
        except inprof.Error as error:
            print(error)
        with inprof.run(rate=1000) as profile:
            burn_until_sampled()
        assert profile.stats["timer"] == {timer!r} and profile.stats["samples"] > 0
    """)
    assert "timer" in result.stdout
    assert ("setitimer" in result.stderr) == (timer == "itimer")


def test_text_that_is_not_utf8_is_repaired(python, tmp_path):
    python(
        r"""
        import threading, inprof
        from support import burn

        def work():
            with inprof.tag({b"k\xff": b"v\xc3", "lone": "\ud800", "nul": "a\0b"}):
                burn(0.05)

        work.__code__ = work.__code__.replace(co_qualname="bad\ud800", co_filename="f\udcff.py")
        with inprof.run(b"out\xff.inprof", rate=1000, tags={"process": "\udcfe"}) as profile:
            thread = threading.Thread(target=work, name="t\udcff")
            thread.start()
            thread.join()
        assert "v\ufffd" in profile.report(by="k\udcff")
        """,
        "\udcff",
    )
    profile = inprof.load(tmp_path / "out\udcff.inprof")
    sample = next(sample for sample in profile.samples() if "lone" in sample.tags)
    assert sample.tags["k\ufffd"] == "v\ufffd" and sample.tags["nul"] == "a\0b"
    assert set(sample.tags["lone"]) == set(sample.tags["process"]) == {"\ufffd"}
    assert sample.thread_name == "t\ufffd"
    frame = next(frame for frame in sample.stack if ".bad" in frame.name)
    assert "\ufffd" in frame.name and "\ufffd" in frame.file
    profile.save(tmp_path / "out.folded")
    assert ".bad\ufffd" in (tmp_path / "out.folded").read_text(encoding="utf-8")
    list(msgpack.Unpacker(io.BytesIO((tmp_path / "out\udcff.inprof").read_bytes())))


@pytest.mark.parametrize("content", [None, b"not a profile\n"], ids=["missing", "foreign"])
def test_load_names_the_file_that_it_cannot_read(tmp_path, content):
    if content:
        (tmp_path / "a.inprof").write_bytes(content)
    with pytest.raises(inprof.Error, match=r"a\.inprof"):
        inprof.load(tmp_path / "a.inprof")
