"""Files that are taken away under a running process, and an overlay, which gets no live file.

test/core/disk/test_segments.c has the many ways in which files go, with exact counts.
"""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import inprof
from applicable import about_the_core, python_alone
from pushing import PATIENT, SHORT, UNTIL_TOLD, tell_enough, wait_for_rounds
from receiver import recorded
from running import wait_until

pytestmark = pytest.mark.once

TRUNCATE = "chmod u+w out/* && truncate -s0 out/*"

# The upper layer stays to be read when the namespace has ended.
OVERLAY = """
mkdir lower upper work merged &&
mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work merged && exec "$@"
"""
ON_OVERLAY = ["unshare", "--mount", "sh", "-c", OVERLAY, "sh"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["cpu", TRUNCATE],
        ["wall", TRUNCATE],
        ["alloc", TRUNCATE],
        ["cpu", "mv out gone$$"],
        pytest.param(["cpu", TRUNCATE, "before"], marks=python_alone),
        pytest.param(["cpu", TRUNCATE, "after"], marks=python_alone),
    ],
    ids=" ".join,
)
def test_the_host_lives_and_the_loss_is_counted(workload, tmp_path, arguments):
    result = workload("cleaned", *arguments)
    assert result.stderr == ""
    figures = json.loads(result.stdout)
    removed = figures["stats"]["lost"]["removed"]
    assert figures["profile"]["lost"]["removed"] == removed > 0
    if arguments[0] != "wall":  # A reader counts the samples of an open wait by its length.
        assert figures["profile"]["samples"] == figures["stats"]["samples"]
    profile = inprof.load(tmp_path / "out")
    assert f"removed {removed:,}" in profile.report()
    phases = {sample.tags.get("phase") for sample in profile.samples()}
    assert "last" in phases and "first" not in phases


@about_the_core
@pytest.mark.parametrize("command", ["rm -f out/*", TRUNCATE, "mv out gone"])
def test_pushing_goes_on(host, receiver, command):
    process = host(receiver, UNTIL_TOLD, **SHORT, **PATIENT)
    before = wait_until(lambda: sum(receiver.totals("route").values()), "a push")
    subprocess.run(command, shell=True, cwd=process.directory, check=True)
    wait_until(lambda: list(process.output.glob("*.1.inprof")), "a new segment")
    wait_for_rounds(process, 3)
    tell_enough(process)
    after = sum(recorded(inprof.load(process.output), "route").values())
    assert sum(receiver.totals("route").values()) - before >= after > 0


@pytest.mark.parametrize(("way", "status"), [("exit", 0), ("exec", 0), ("kill", -signal.SIGKILL)])
def test_an_overlay_is_not_mapped_and_keeps_the_samples(launch, interpreter, tmp_path, way, status):
    command = [*ON_OVERLAY, *interpreter.command_for("ends_at_once")]
    taken = json.loads(launch(command, way, "merged/out/", status=status).stdout)
    assert ".live" not in taken["maps"]
    assert inprof.load(tmp_path / "upper" / "out").stats["samples"] >= taken["samples"]


@python_alone
def test_doctor_tells_of_an_overlay(launch, tmp_path):
    doctor = [Path(sys.executable).with_name("inprof"), "doctor"]
    text = launch([*ON_OVERLAY, "env", "PATH=", f"TMPDIR={tmp_path}/merged", *doctor]).stdout
    assert re.search(r"warn +live file .*on an overlay.*\n +fix: .*volume", text)
