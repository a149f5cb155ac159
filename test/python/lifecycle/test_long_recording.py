"""A slice, an exit and a period cost little, however long the sampling has run."""

import json
import sys
from pathlib import Path

import pytest

from paths import COMMAND, PYTHON_WORKLOADS

pytestmark = pytest.mark.once


def bytes_read():
    """Count those of this process, and of the children that it has waited for."""
    return int(Path("/proc/self/io").read_text().split()[1])


def test_nothing_reads_the_long_past(launch, tmp_path):
    workload = PYTHON_WORKLOADS / "disk/long_past.py"
    past = json.loads(launch([sys.executable, workload], env={"TMPDIR": str(tmp_path)}).stdout)
    assert past["cost"] < past["size"] / 10
    assert "past" not in past["names"]

    (output,) = tmp_path.glob("*.inprof")
    assert output.stat().st_ino == past["inode"]

    before = bytes_read()
    report = launch([COMMAND, "report", "--since=120m", "--until=122m", output]).stdout
    assert bytes_read() - before < past["size"] / 2
    assert "Samples    12,000 " in report
    assert "until 122m (only this period was read)" in report
    assert "Samples    1,800," in launch([COMMAND, "report", output]).stdout
