"""A child that is older than start, and works meanwhile, is counted as missed."""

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


def test_none_is_without_subprocesses(workload):
    result = workload("older_child", "false", *COMMAND)
    assert (result.stdout, result.stderr) == ("0 0\n", "")
