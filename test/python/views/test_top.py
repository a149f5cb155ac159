"""`inprof top`, in a real terminal and in a pipe, on programs that are running."""

import ast
import os
import re
import resource
import signal
import subprocess
import sys
import time

import pytest

from paths import COMMAND, PYTHON_WORKLOADS, workload_path
from running import wait_until
from terminal import Terminal

pytestmark = pytest.mark.once

TOP = f"{COMMAND} top --interval 100ms"
KEYS = "^q quit"


@pytest.fixture
def serve(tmp_path, native_library):
    """Starts the workload with the options given. It ends with the test."""
    started = []

    def start(**options):
        process = subprocess.Popen(
            [sys.executable, workload_path("serves_on.py"), *map("=".join, options.items())],
            cwd=tmp_path,
            env={
                "HELPERS": str(native_library),
                "PYTHONPATH": str(PYTHON_WORKLOADS),
                "TMPDIR": str(tmp_path),
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        started.append(process)
        assert process.stdout.readline() == b"ready\n"
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.close()


@pytest.fixture
def top(launch):
    def run(*arguments, **options):
        return launch([COMMAND, "top"], *arguments, **options)

    return run


def lines_of_burn():
    """As alternatives in a pattern."""
    module = ast.parse(workload_path("support.py").read_text())
    (loop,) = (node.body[-1] for node in module.body if getattr(node, "name", "") == "burn")
    return "|".join(map(str, range(loop.lineno, loop.end_lineno + 1)))


def is_sorted(screen, column):
    """Of a table of functions: 0 for self, and 1 for total."""
    rows = [re.findall(r"([\d.]+)%", line) for line in screen.splitlines() if ".py:" in line]
    shares = [float(row[column]) for row in rows if len(row) > column]
    return len(shares) == len(rows) and shares == sorted(shares, reverse=True)


def test_keys_sort_group_pause_and_help(terminal, top, serve, tmp_path):
    (tmp_path / "out").mkdir()
    terminal.enter(f"{TOP} out")
    terminal.wait_for("Waiting for samples")
    serve(output="out/", rate="1000")
    screen = terminal.wait_for(
        r"(?s)function\n[^\n]*support\.burn.*__main__\.search", lambda s: is_sorted(s, 0)
    )
    assert re.search(r"Samples +\d+ at [\d,]+ Hz \(1,000 Hz asked", screen) and "Lost" in screen

    terminal.press("s")
    # Until a sample falls outside `burn`, it ties with its callers and stays first.
    terminal.wait_for(
        r"by function, total[\s\S]*function\n.*__main__\.(<module>|serve)",
        lambda s: is_sorted(s, 1),
    )

    terminal.press("s")
    for title, row in [
        ("line", rf"support\.burn .*support\.py:({lines_of_burn()})\b"),
        ("route", r"/cart\n.*support\.burn"),
        ("user", "caf\u00e9\u65e5"),
        ("process", r"\d+  .*python"),
        ("thread", r"\d+  MainThread"),
        ("function", r"support\.burn"),
    ]:
        terminal.press("g")
        terminal.wait_for(rf"by {title}, self[\s\S]*{row}")

    terminal.press("h")
    terminal.wait_for("sort by self or by total")
    terminal.press("h", "p")
    paused = terminal.wait_for(rf"^PAUSED[\s\S]*{KEYS}.*go on")
    # Another top sees the recording go on for three intervals. Then this one draws itself again.
    watch = "out", "-n", 4, "--interval", "100ms"
    wait_until(lambda: len(set(re.findall("CPU time.*", top(*watch).stdout))) > 1, "more samples")
    terminal.press("h")
    terminal.wait_for("sort by self or by total")
    terminal.press("h")
    terminal.wait_for("^PAUSED", lambda screen: screen == paused)
    terminal.press("p")
    terminal.wait_for(rf"\Aout [\s\S]*^(?!{re.search('CPU time.*', paused)[0]})CPU time")


def test_it_follows_the_size_and_keeps_text_as_text(terminal, serve):
    serve(output="out/", mode="wall")
    title = terminal.ask("#{pane_title}")
    terminal.enter(f"NO_COLOR=1 LC_ALL=C {TOP} out --by user")
    screen = terminal.wait_for(r"\?\]0;owned\?\?\[41mcaf\?+2J")
    assert screen.isascii() and "\x1b" not in terminal.text("-e")
    assert terminal.ask("#{pane_title}") == title
    terminal.press("g", "g", "g")
    terminal.wait_for(r"by state[\s\S]*  waiting\n.*__main__\.search")
    terminal.press("g")
    for width, height in (44, 9), (140, 40):
        terminal.resize(width, height)
        terminal.wait_for(
            rf"\Aout  by function.*\n(.*\n){{{height - 2}}}q quit",
            lambda screen, width=width: (
                all(word in screen.lower() for word in ("hz", "lost", "support.burn"))
                and max(map(len, screen.splitlines())) < width
            ),
        )
    terminal.resize(3, 2)
    terminal.wait_for(r"\Aou\n")
    terminal.resize(100, 30)
    terminal.press("q")
    terminal.wait_for(r"^\$$")
    terminal.enter(f"{TOP} out")
    terminal.wait_for("support.burn")
    assert "\x1b[1m" in terminal.text("-e")


@pytest.mark.parametrize("command", [COMMAND, f"{sys.executable} -m inprof"], ids=["own", "python"])
def test_the_terminal_is_always_restored(terminal, tmp_path, command):
    (tmp_path / "out").mkdir()
    before = terminal.state()
    start = f"sh -c 'echo $$ > pid; exec {command} top out'"
    for ending, status in ("q", 0), ("C-c", 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129):
        terminal.enter(start)
        terminal.wait_for(KEYS)
        assert terminal.ask("#{alternate_on} #{cursor_flag}") == "1 0"
        if isinstance(ending, str):
            terminal.press(ending)
        else:
            os.kill(int((tmp_path / "pid").read_text()), ending)
        terminal.wait_for(r"\$\n*\Z")
        terminal.enter(f"echo status {status} is $?")
        terminal.wait_for(f"^status {status} is {status}$")
        assert terminal.state() == before

    terminal.enter(start)
    terminal.wait_for(KEYS)
    terminal.press("C-z")
    terminal.wait_for("Stopped")
    terminal.enter("bg")
    assert terminal.state() == before
    terminal.enter("fg")
    terminal.wait_for(KEYS)
    terminal.press("s")
    terminal.wait_for("by function, total")
    terminal.press("q")
    terminal.wait_for(r"\$\n*\Z")
    assert terminal.state() == before


def test_a_dumb_terminal_gets_snapshots(terminal, tmp_path):
    (tmp_path / "out").mkdir()
    terminal.enter(f"TERM=dumb {TOP} out")
    terminal.wait_for(r"Waiting for samples[\s\S]*Waiting for samples")
    assert terminal.ask("#{alternate_on}") == "0" and "\x1b" not in terminal.text("-e")


def test_a_pipe_gets_plain_snapshots(top, serve):
    serve(output="out/", mode="alloc", alloc_interval="16")
    wait_until(lambda: "__main__.cart" in top("out", "-n", 1).stdout, "samples")
    text = top("out", "-n", 3, "--interval", "50ms", "--by", "user", env={"LC_ALL": "C"}).stdout
    assert text.count("out  by user, self") == 3 and "Allocated" in text and "owned" in text
    assert re.fullmatch(r"[ -~\n]*", text)
    text = top("out", "-n", 1, "--tag", "route=/cart", "--hide", "support").stdout
    assert "__main__.cart" in text and "search" not in text and "support.burn" not in text
    assert "the values are: " in top("out", "-n", 1, "--tag", "route=/none").stdout
    assert "no sample has the key 'none'" in top("out", "-n", 1, "--by", "none").stdout


def test_the_window_slides(top, python):
    python("routes.py", "out/")
    assert "the window has none" in top("out", "-n", 1, "--window", "1ms").stdout
    assert "Cart.total" in top("out", "-n", 1, "--window", "1m").stdout
    text = top("out", "-n", 1, "--window", "all", "--until", "60ms").stdout
    assert "search" not in text and "until 60ms" in text


def test_what_max_size_removed_is_no_loss_in_a_later_window(top, python):
    python("fills_max_size.py", "out/")
    assert "(max_size" not in top("out", "-n", 1, "--window", "1s").stdout
    assert "(max_size" in top("out", "-n", 1, "--window", "10m").stdout


def test_it_ends_when_its_reader_does(launch, tmp_path):
    (tmp_path / "out").mkdir()
    result = launch(["sh", "-c", f"{TOP} out | head -1"])
    assert result.stdout.startswith("out  by function") and result.stderr == ""


def test_a_large_recording_takes_a_quarter_of_a_core(top, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/large.folded").write_text("".join(f"a;b{i % 999} 1\n" for i in range(200_000)))

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu_before, start = cpu(), time.monotonic()
    text = top("out", "-n", 6, "--interval", "10ms", "--window", "all").stdout
    # No pause follows the last reading, so the share is 6 in 21.
    assert (cpu() - cpu_before) / (time.monotonic() - start) < 0.45
    assert "every " in text and "b998" not in text and "more)" in text


def test_a_process_is_shown_until_it_ends(terminal, serve):
    process = serve(standby="true")
    terminal.enter(f"{TOP} {process.pid} --rate 200 --by route")
    assert "200 Hz asked" in terminal.wait_for(rf"pid {process.pid} [\s\S]*/cart\n.*support\.burn")
    process.stdin.close()
    assert process.wait(60) == 0
    terminal.wait_for(r"^ENDED[\s\S]*/cart")


def test_a_process_that_is_sampling_is_only_read(top, serve):
    process = serve(output="out/", rate="200")
    wait_until(lambda: "support.burn" in top("out", "-n", 1).stdout, "samples")
    text = top(process.pid, "-n", 2, "--interval", "200ms", "--rate", 50).stdout
    assert text.count(f"pid {process.pid}  by") == 2
    assert "support.burn" in text and "200 Hz asked" in text


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "one PID or DIRECTORY"),
        ("0", 2, "not a pid"),
        ("99999999999", 2, "not a pid"),
        (". --window 0", 2, "--window must be"),
        (". --interval 1ms", 2, "--interval must be"),
        (". -n 0", 2, "--count must be"),
        (". --sort name", 2, "self or total"),
        (". --tag route", 2, "KEY=VALUE"),
        (". --rate 10", 2, "--rate is for a PID"),
        ("missing", 1, "cannot read missing"),
        ("/dev/null", 1, "not a directory"),
    ],
)
def test_failures(top, arguments, status, message):
    result = top(*arguments.split(), status=status)
    assert result.stdout == "" and message in result.stderr
