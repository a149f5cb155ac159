"""Filters and views from Python, and the command on a terminal."""

import bisect
import contextlib
import datetime
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import warnings
from pathlib import Path

import pytest

import inprof
from intervals import assert_share, effective_count, weights_of
from paths import COMMAND

pytestmark = pytest.mark.once

ODD = "</script>\"';\n\x1b[2J\\\u2028\x9b"


@pytest.fixture
def profile(python, tmp_path):
    python("routes.py", "out.inprof")
    return inprof.load(tmp_path / "out.inprof")


def cpu(samples):
    return sum(sample.values["cpu"] for sample in samples)


def offset_after(profile, count):
    """The milliseconds that hold so many samples. Any fixed span may have none."""

    def count_until(milliseconds):
        with warnings.catch_warnings(action="ignore"):
            return len(list(profile.filter(until=f"{milliseconds}ms").samples()))

    return bisect.bisect_left(range(120_000), count, lo=1, key=count_until)


def test_a_filter_keeps_what_a_loop_over_the_samples_would(profile):
    samples = list(profile.samples())
    both = profile.filter(tags={"route": ["/cart", "/search"], "pid": samples[0].pid})
    assert list(both.samples()) == [sample for sample in samples if "route" in sample.tags]
    assert cpu(profile.filter({"route": None}).samples()) == cpu(samples) - cpu(both.samples())

    cut = max(range(1, len(samples)), key=lambda i: samples[i].time - samples[i - 1].time)
    middle = round((samples[cut - 1].time + samples[cut].time) / 2, 6)
    for moment in middle, datetime.datetime.fromtimestamp(middle, datetime.UTC):
        assert list(profile.filter(since=moment).samples()) == samples[cut:]
    milliseconds = offset_after(profile, len(samples) // 2)
    early = profile.filter(until=datetime.timedelta(milliseconds=milliseconds))
    late = profile.filter(since=f"{milliseconds}ms")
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

        def steady():
            for _ in range(60_000): pass

        def changed(turns):
            for _ in range(turns): pass  # this is the line

        with inprof.run("out.inprof", rate=2000):
            while inprof.stats()["samples"] < 1800:
                for version, turns in [("old", 30_000), ("new", 120_000)] * 10:
                    with inprof.tag(version=version):
                        steady(), changed(turns)
    """)
    profile = inprof.load(tmp_path / "out.inprof").filter(only=tmp_path)
    samples = list(profile.samples())
    share = cpu(sample for sample in samples if sample.stack[-1].line == 8) / cpu(samples)
    (shown,) = re.findall(r"([\d.]+)% +\S+ +8 +for _ in .*# this is", profile.annotate())
    assert float(shown) == pytest.approx(100 * share, abs=0.1)
    assert_share(share, 5 / 9, effective_count(weights_of(samples)), bias=0.02)
    assert "the source file" not in profile.annotate()
    old, new = (profile.filter({"version": version}) for version in ("old", "new"))
    functions = json.loads(old.diff(new, json=True))["functions"]
    assert [f["name"] for f in functions if f["self"]["real"]] == ["__main__.changed"]


def test_odd_text_stays_text(python, tmp_path):
    python(f"""
        import inprof
        from sampled import burn_until_sampled

        def work():
            burn_until_sampled()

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
    count = len(list(profile.samples()))
    since, until = (f"{offset_after(profile, count // part)}ms" for part in (8, 2))
    expected = profile.filter({"region": "eu"}, since=since, until=until).report()
    flags = ["--tag=region=eu", f"--since={since}", f"--until={until}"]
    file = tmp_path / "out.inprof"
    for path in file, "/dev/stdin":
        printed = subprocess.check_output(
            [COMMAND, "report", path, *flags], input=file.read_bytes()
        )
        assert printed.decode() == expected
