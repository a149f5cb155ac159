"""`inprof run` leaves out what it is told to, whichever process writes the file."""

import os
import sys

from applicable import python_alone
from paths import COMMAND
from running import wait_until

# Its child outlives `inprof run`, and so completes the output.
DAEMON = """
import os
from sampled import burn_until_sampled

def late_work():
    burn_until_sampled()  # THE_LINE

if os.fork() == 0:
    os.closerange(1, 3)
    open("gate").read()
    late_work()
"""


@python_alone
def test_the_last_process_leaves_out_source_and_tags(launch, tmp_path):
    (tmp_path / "daemon.py").write_text(DAEMON)
    os.mkfifo(tmp_path / "gate")
    flags = "-r1000", "--tags", "site=mars,zone=north-9", "--no-source", "--drop-tag", "site"
    launch([COMMAND, "run", *flags, "-o", "out.html", sys.executable, "daemon.py"])
    (tmp_path / "gate").write_text("")
    page = tmp_path / "out.html"
    wait_until(lambda: page.exists() and "late_work" in page.read_text(), "the last process")
    text = page.read_text()
    assert "north-9" in text and "mars" not in text and "THE_LINE" not in text
    refused = launch([COMMAND, "run", "--no-source", "-o", "parts/", "true"], status=1)
    assert "an output that is a file" in refused.stderr
