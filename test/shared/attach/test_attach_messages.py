"""`inprof attach` shows its progress on a terminal, and logs what it does."""

import os
import pty
import re
import select

import pytest

from applicable import about_the_core
from paths import COMMAND
from running import wait_until


@pytest.mark.once
@about_the_core
@pytest.mark.parametrize(("locale", "cell"), [("C", "#"), ("C.UTF-8", "\N{FULL BLOCK}")])
def test_a_bar_shows_on_a_terminal(host, begin, locale, cell):
    screen, terminal = pty.openpty()
    written = bytearray()

    def shows(pattern):
        while select.select([screen], [], [], 0)[0]:
            written.extend(os.read(screen, 65536))
        return re.search(pattern, written.decode(errors="ignore"))

    how = ["attach", host("standby").pid] if locale == "C" else ["run", "sleep", "60"]
    variables = {"LC_ALL": locale, "TERM": "xterm", "COLUMNS": "60"}
    process = begin(COMMAND, how[0], "-d", "5", *how[1:], stderr=terminal, env=variables)
    try:
        bar = wait_until(lambda: shows(rf"(\d+)% \[{cell * 3}.*?\] 0:0(\d) left"), "the bar")
    finally:
        process.terminate()
    wait_until(lambda: shows("\r\x1b\\[Kinprof: "), "a message in its place")
    process.wait(60)
    os.close(screen)
    os.close(terminal)
    assert -0.05 <= int(bar[2]) - 5 * (1 - int(bar[1]) / 100) <= 1
    assert written.isascii() == (locale == "C")


@pytest.mark.once
def test_the_log_says_what_is_done_and_a_pipe_gets_no_bar(host, launch, interpreter):
    debug = {"INPROF_LOG": "debug"}
    said = launch([COMMAND, "attach", host("standby").pid, "-d", "0.7"], env=debug).stderr
    assert said.count("stood by") >= 3
    assert "\r" not in said
    said = launch(interpreter.command_for("routes"), "out.inprof", env=debug).stderr
    assert "with timer" in said
    assert "sampling has ended" in said
