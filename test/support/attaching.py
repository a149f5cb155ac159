"""Drives `inprof attach` and the workload `standing_by`, and judges their samples."""

import collections
import contextlib
import signal
import warnings

import inprof
from running import wait_until, work_directory_of


def wait_for_work_directory(attacher):
    def look():
        assert attacher.poll() is None, attacher.stderr.read()
        return work_directory_of(attacher.pid)

    return wait_until(look, "a directory for the samples")


def wait_for_samples(directory, condition, since=0):
    def look():
        # The files are being written, and at first there are none.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(inprof.Error):
            return condition([s for s in inprof.load(directory).samples() if s.time > since])

    wait_until(look, "the samples")


def interrupt(attacher):
    attacher.send_signal(signal.SIGINT)
    assert attacher.wait(60) == 0, attacher.stderr.read()


def tell(process, line):
    process.stdin.write(line + "\n")
    process.stdin.flush()
    return int(process.stdout.readline())


def end(process):
    printed, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (0, "")
    return printed.strip()


def spinning(samples):
    return [s for s in samples if any(frame.name.endswith("spin") for frame in s.stack)]


def seen(*pids):
    return lambda samples: {sample.pid for sample in spinning(samples)} >= set(pids)


def roles(profile):
    """The pids of each role, by the samples that have the work's frames."""
    found = collections.defaultdict(set)
    for sample in spinning(profile.samples()):
        assert sample.thread_name == "spinner"
        found[sample.tags["role"]].add(sample.pid)
    return found


def each_role(pids):
    return {role: {pid} for role, pid in zip(["main", "fork", "spawn"], pids, strict=True)}
