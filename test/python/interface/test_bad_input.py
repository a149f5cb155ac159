"""Bad paths and bad text are refused or repaired."""

import io

import msgpack
import pytest

import inprof

pytestmark = pytest.mark.once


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


def test_text_that_is_not_utf8_is_repaired(python, tmp_path):
    python(
        r"""
        import threading, inprof
        from sampled import burn_until_seen

        def work():
            with inprof.tag({b"k\xff": b"v\xc3", "lone": "\ud800", "nul": "a\0b"}):
                burn_until_seen(lambda sample: "lone" in sample.tags)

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
    assert "\ufffd" in frame.name and frame.file == r"f\xFF.py"
    profile.save(tmp_path / "out.folded")
    assert ".bad\ufffd" in (tmp_path / "out.folded").read_text(encoding="utf-8")
    list(msgpack.Unpacker(io.BytesIO((tmp_path / "out\udcff.inprof").read_bytes())))


@pytest.mark.parametrize("content", [None, b"not a profile\n"], ids=["missing", "foreign"])
def test_load_names_the_file_that_it_cannot_read(tmp_path, content):
    if content:
        (tmp_path / "a.inprof").write_bytes(content)
    with pytest.raises(inprof.Error, match=r"a\.inprof"):
        inprof.load(tmp_path / "a.inprof")
