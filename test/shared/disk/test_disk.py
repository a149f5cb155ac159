"""A tree as a whole stays within max_size, and within a tenth of a disk that it was not given."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

import inprof
from applicable import about_the_core, as_root
from running import wait_until

pytestmark = [pytest.mark.once]


LIMIT = 64 << 10


@pytest.fixture
def recycle(interpreter, environment, tmp_path):
    """Runs the workload until the block ends. It gives the pid, and the workers' samples."""

    @contextlib.contextmanager
    def run(*arguments, wrapper=(), **env):
        (tmp_path / "tmp").mkdir()
        with subprocess.Popen(
            [*wrapper, *interpreter.command_for("recycles"), *map(str, arguments)],
            cwd=tmp_path,
            env=environment | {"INPROF_RATE": "1000", "TMPDIR": str(tmp_path / "tmp")} | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process:
            yield process.pid, int(process.stdout.readline())
        assert process.returncode == 0

    return run


def statuses(directory, pattern):
    found = []
    for path in Path(directory).glob(pattern):
        with contextlib.suppress(FileNotFoundError):
            found.append(path.lstat())
    return found


def workers_samples(path, master):
    """Those that are there or have been counted."""
    profile = inprof.load(path)
    kept = sum(s.values["samples"] for s in profile.samples() if s.pid != master)
    return kept + profile.stats["lost"]["max_size"]


def check_all_are_counted(path, master, taken):
    """A worker may be sampled a few more times after it has counted."""
    wait_until(lambda: workers_samples(path, master) >= taken, "every sample")
    assert workers_samples(path, master) < taken * 1.5


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_recycled_workers_leave_a_few_files(recycle, tmp_path, ending):
    output = tmp_path / "out"
    with recycle(10, 2, 8, ending, INPROF_OUTPUT="out/") as (master, taken):
        wait_until(lambda: len(statuses(output, "[!.]*")) <= 3, "one archive")
    check_all_are_counted(output, master, taken)
    assert inprof.load(output).stats["processes"] == 21
    assert inprof.load(output).stats["lost"]["max_size"] == 0


@about_the_core
@pytest.mark.parametrize("shape", [(10, 2, 8, "kill"), (1, 4, 50, "stay")], ids=["ended", "living"])
def test_max_size_bounds_the_tree(recycle, tmp_path, shape):
    output = tmp_path / "out"
    with recycle(*shape, INPROF_OUTPUT="out/", INPROF_MAX_SIZE=str(LIMIT)) as (master, taken):
        check_all_are_counted(output, master, taken)
        wait_until(
            lambda: (
                inprof.load(output).stats["lost"]["max_size"] > 0
                and sum(file.st_size for file in statuses(output, "*.inprof")) <= LIMIT
            ),
            "the bound",
        )
        check_all_are_counted(output, master, taken)


@about_the_core
@as_root
@pytest.mark.parametrize(
    "ending, mebibytes, workers, samples",
    [("stay", 64, 8, 1), ("start", 64, 8, 1), ("stay", 4, 4, 150), ("start", 4, 7, 100)],
)
def test_a_tenth_of_the_temporary_disk(recycle, tmp_path, ending, mebibytes, workers, samples):
    mount = f'mount -t tmpfs -o size={mebibytes}m none tmp && exec "$@"'
    wrapper = "unshare", "--mount", "sh", "-c", mount, "sh"
    with recycle(1, workers, samples, ending, wrapper=wrapper) as (master, taken):
        place = Path(f"/proc/{master}/cwd/tmp")

        def is_within_a_tenth():
            kept = sum(s.stats["samples"] + s.stats["lost"]["max_size"] for s in trees())
            disk = os.statvfs(place)
            return kept >= taken and disk.f_bfree >= disk.f_blocks * 0.9

        def trees():
            return map(inprof.load, place.iterdir())

        wait_until(is_within_a_tenth, "a tenth")
