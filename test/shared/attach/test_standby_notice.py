"""`inprof run --standby` writes no summary, so an interpreter that is missed says so itself."""

import re
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.once

STAND_BY = [Path(sys.executable).with_name("inprof"), "run", "--standby"]


@pytest.fixture
def bare(interpreter, launch):
    """A command that prints 1, in an interpreter that has no inprof."""
    if interpreter.language == "ruby":
        ruby = launch(interpreter.command, "-e", "print RbConfig.ruby").stdout
        return ["env", "RUBYLIB=", ruby, "--disable-gems", "-e", "puts 1"]
    launch([sys.executable, "-m", "venv", "--without-pip", "bare"])
    return ["bare/bin/python", "-c", "print(1)"]


def test_a_command_without_inprof_says_so_and_runs(launch, bare):
    result = launch(STAND_BY, *bare)
    assert result.stdout == "1\n"
    assert re.fullmatch(
        "inprof: cannot stand by in .*: inprof is not installed there\n", result.stderr
    )


def test_the_children_of_a_process_that_stands_by_keep_their_stderr(launch, interpreter, bare):
    result = launch(STAND_BY, *interpreter.command_for("relay"), "spawn", *bare)
    assert (result.stdout.splitlines()[-1], result.stderr) == ("1", "")
