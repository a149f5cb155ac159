"""The walker's fast path and its general one, on made-up frames in this version's layout."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from paths import ROOT

pytestmark = pytest.mark.exact

CC = shlex.split(os.environ.get("CC", "cc"))
SOURCES = [
    "test/python/native/check_walker.c",
    "test/python/native/fake_thread.c",
    "ext/python/capture/code.c",
    "ext/python/capture/globals.c",
    "ext/python/capture/lines.c",
    "ext/python/capture/naming.c",
    "ext/python/capture/templates.c",
    "ext/python/capture/text.c",
    "ext/python/layout.c",
    "ext/core/capture/name_cache.c",
]


@pytest.fixture(scope="module")
def check_walker(tmp_path_factory):
    """The version is an argument, so that a compiler's cache serves every Python."""
    directory = tmp_path_factory.mktemp("walker")
    flags = (ROOT / "ext/core/cflags").read_text().split()
    flags += ["-O2", "-Iinclude", "-Iext/python", "-Iext/core"]
    objects = [directory / f"{Path(source).stem}.o" for source in SOURCES]
    for source, target in zip(SOURCES, objects, strict=True):
        subprocess.run([*CC, *flags, "-c", source, "-o", target], cwd=ROOT, check=True)
    subprocess.run([*CC, "-o", directory / "check", *objects], check=True)
    version = sys.version_info.minor, sysconfig.get_config_var("Py_GIL_DISABLED") or 0

    def count_chains(kind):
        command = [directory / "check", kind, *map(str, version)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, result.stdout
        return int(result.stdout)

    return count_chains


def test_both_paths_give_the_frames_of_a_sound_chain(check_walker):
    assert check_walker("sound") == 4000


def test_both_paths_refuse_each_kind_of_damage_at_each_depth(check_walker):
    assert check_walker("damaged") > 3000
