"""An interpreter that is older than start, and works meanwhile, is counted as missed."""

import re
import sys

import pytest

pytestmark = pytest.mark.once

WORKER = """
import sys, time
print(flush=True)
for _ in sys.stdin:
    end = time.process_time() + 0.05
    while time.process_time() < end: pass
    print(flush=True)
"""
# The shell stays, so that the worker is a grandchild.
COMMAND = ["sh", "-c", '"$@"; true', "sh", sys.executable, "-Sc", WORKER]


def test_each_that_works_is_counted_once(workload):
    result = workload("older_child", "true", *COMMAND)
    assert result.stdout == "2 2\n"
    said = r"inprof: missed 2 processes. The first: pid \d+ \(python.*\): it is older than start, "
    assert re.match(said, result.stderr)


def test_a_program_that_is_no_interpreter_is_not_counted(workload):
    """It would not be sampled if it were younger, either."""
    script = """
        echo
        while read -r _; do
            while [ $((user + system)) -lt 5 ]; do
                read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ </proc/$$/stat
            done
            echo
        done
    """
    result = workload("older_child", "true", "sh", "-c", script)
    assert (result.stdout, result.stderr) == ("0 0\n", "")


def test_a_wrapper_that_becomes_an_interpreter_after_start_is_counted(workload):
    script = 'echo; read -r _ && exec "$@"'
    worker = """if True:
        import sys, time
        while time.process_time() < 0.05: pass
        print(flush=True)
        sys.stdin.read()
    """
    result = workload(
        "older_child", "true", "sh", "-c", script, "sh", sys.executable, "-Sc", worker
    )
    assert result.stdout == "2 2\n"


def test_none_is_without_subprocesses(workload):
    result = workload("older_child", "false", *COMMAND)
    assert (result.stdout, result.stderr) == ("0 0\n", "")
