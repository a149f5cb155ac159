"""Filters and views from Python, and the command on a terminal."""

import contextlib
import datetime
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import inprof

pytestmark = pytest.mark.once

COMMAND = Path(sys.executable).with_name("inprof")
ODD = "</script>\"';\n\x1b[2J\\\u2028\x9b"


@pytest.fixture
def profile(python, tmp_path):
    python("routes.py", "out.inprof")
    return inprof.load(tmp_path / "out.inprof")


def cpu(samples):
    return sum(sample.values["cpu"] for sample in samples)


def test_a_filter_keeps_what_a_loop_over_the_samples_would(profile):
    samples = list(profile.samples())
    both = profile.filter(tags={"route": ["/cart", "/search"], "pid": samples[0].pid})
    assert list(both.samples()) == [sample for sample in samples if "route" in sample.tags]
    assert cpu(profile.filter({"route": None}).samples()) == cpu(samples) - cpu(both.samples())

    middle = round((samples[50].time + samples[51].time) / 2, 6)
    for moment in middle, datetime.datetime.fromtimestamp(middle, datetime.UTC):
        assert list(profile.filter(since=moment).samples()) == samples[51:]
    offset = datetime.timedelta(milliseconds=50)
    early, late = profile.filter(until=offset), profile.filter(since="50ms")
    assert [*early.samples(), *late.samples()] == samples

    own = profile.filter(only=Path("routes.py"), hide=["threading"], depth=2)
    assert cpu(own.samples()) == cpu(samples)
    stacks = {tuple(frame.name for frame in sample.stack) for sample in own.samples()}
    assert ("__main__.<module>", "__main__.Cart.total") in stacks
    assert max(map(len, stacks)) == 2


def test_a_filter_that_matches_nothing_warns_and_a_bad_one_raises(profile):
    with pytest.warns(RuntimeWarning, match="the values are: /cart, /search") as caught:
        empty = profile.filter(tags={"route": "/x"})
    assert caught[0].filename == __file__
    assert "no sample has route=/x" in empty.report()
    for bad in {"depth": 0}, {"since": "soon"}, {"tags": "route"}, {"tags": {"route": []}}:
        with pytest.raises(inprof.UsageError):
            profile.filter(**bad)


def test_json_agrees_with_the_samples(profile):
    report = json.loads(profile.report(json=True))
    assert report["stats"].pop("lost") == profile.stats["lost"]
    assert report["stats"] == pytest.approx({k: profile.stats[k] for k in report["stats"]})
    assert report["total"] == cpu(profile.samples()) == sum(f["self"] for f in report["functions"])
    for function in report["functions"]:
        name = function["name"]
        under = (s for s in profile.samples() if any(frame.name == name for frame in s.stack))
        assert function["total"] == cpu(under) or name.endswith("<module>")
    groups = json.loads(profile.report("route", tree=True, json=True))["groups"]
    assert [group["value"] for group in groups] == ["/cart", "/search", None]
    for group in groups:
        assert group["total"] == sum(row["total"] for row in group["tree"] if row["depth"] == 0)


def test_annotate_and_diff_find_the_known_change(python, tmp_path):
    python("""
        import inprof
        from support import burn

        def steady():
            burn(0.002)

        def changed(seconds):
            burn(seconds)  # this is the line

        with inprof.run("out.inprof", rate=2000):
            for version, seconds in [("old", 0.001), ("new", 0.004)] * 100:
                with inprof.tag(version=version):
                    steady(), changed(seconds)
    """)
    profile = inprof.load(tmp_path / "out.inprof").filter(only=tmp_path)
    (share,) = re.findall(r"([\d.]+)% +\S+ +9 +burn\(seconds\)  # this is", profile.annotate())
    assert float(share) == pytest.approx(100 * 5 / 9, abs=4)
    assert "the source file" not in profile.annotate()
    old, new = (profile.filter({"version": version}) for version in ("old", "new"))
    functions = json.loads(old.diff(new, json=True))["functions"]
    assert [f["name"] for f in functions if f["self"]["real"]] == ["__main__.changed"]


def test_odd_text_stays_text(python, tmp_path):
    python(f"""
        import inprof
        from support import burn

        def work():
            burn(0.05)

        work.__code__ = work.__code__.replace(co_qualname={ODD!r}, co_filename={ODD!r})
        with inprof.run("out.inprof", rate=1000), inprof.tag({{{ODD!r}: {ODD!r}}}):
            work()
    """)
    profile = inprof.load(tmp_path / "out.inprof").filter({ODD: ODD}, only=ODD)
    as_json = profile.report(ODD, json=True)
    assert (json.loads(as_json)["by"], json.loads(as_json)["groups"][0]["value"]) == (ODD, ODD)
    texts = profile.report(ODD, tree=True), profile.annotate(), profile.diff(profile), as_json
    for text in texts:
        assert "[2J" in text
        assert not re.search("[\x1b\x9b]|';\n", text)


def on_terminal(*arguments, columns, **variables):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    printed = b""
    with subprocess.Popen([COMMAND, *arguments], stdout=writer, env={"TERM": "xterm", **variables}):
        os.close(writer)
        with contextlib.suppress(OSError):
            while more := os.read(reader, 4096):
                printed += more
    os.close(reader)
    return printed.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("view", ["report", "report --tree", "annotate", "diff --by=route=/cart,"])
def test_a_terminal_gets_colour_and_its_width_and_a_pipe_neither(profile, tmp_path, view):
    arguments = *view.split(), tmp_path / "out.inprof"
    coloured = on_terminal(*arguments, columns=60)
    plain = on_terminal(*arguments, columns=60, NO_COLOR="1")
    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured).split() == plain.split()
    assert 50 < max(map(len, plain.splitlines())) <= 60
    assert on_terminal(*arguments, columns=60, TERM="dumb") == plain
    piped = subprocess.check_output([COMMAND, *arguments], text=True, env={"TERM": "xterm"})
    assert "\x1b" not in piped
    assert next(s for s in profile.samples() if s.tags.get("route")).stack[0].file in piped


def test_a_range_of_time_is_the_same_from_a_file_a_pipe_and_the_package(profile, tmp_path):
    expected = profile.filter({"region": "eu"}, since="20ms", until="80ms").report()
    flags, file = ["--tag=region=eu", "--since=20ms", "--until=80ms"], tmp_path / "out.inprof"
    for path in file, "/dev/stdin":
        printed = subprocess.check_output(
            [COMMAND, "report", path, *flags], input=file.read_bytes()
        )
        assert printed.decode() == expected
