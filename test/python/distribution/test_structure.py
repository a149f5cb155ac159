"""The source has the structure that docs/architecture.md shows."""

import collections
import graphlib
import re
import subprocess
from pathlib import Path

import pytest

from paths import ROOT

pytestmark = pytest.mark.once

CORE = ROOT / "ext/core"
MOST_FILES = 30


def folder_of(path):
    return Path(path).parent.as_posix()


@pytest.fixture(scope="module")
def includes():
    """Maps each C file of the core to the core's headers that it includes."""
    found = {}
    for path in sorted(CORE.rglob("*.[ch]")):
        names = re.findall(r'(?m)^#\s*include "([^"]+)"', path.read_text(encoding="utf-8"))
        own = [name for name in names if not (ROOT / "include" / name).exists()]
        assert [name for name in own if not (CORE / name).exists()] == [], "name it from ext/core"
        found[path.relative_to(CORE).as_posix()] = own
    return found


@pytest.fixture(scope="module")
def order():
    """The folders, as the first column of the page's tables lists them."""
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    section = page.partition("\n## The folders")[2].partition("\n## ")[0]
    cells = re.findall(r"(?m)^\| ([^|]*) \|", section)
    return [name for cell in cells for name in re.findall(r"`([a-z_/]+)/`", cell)]


def test_the_page_lists_each_folder_once(includes, order):
    assert sorted(order) == sorted({folder_of(file) for file in includes})


def test_a_folder_includes_only_those_above_it(includes, order):
    upward = [
        (file, header)
        for file, headers in includes.items()
        for header in headers
        if order.index(folder_of(header)) > order.index(folder_of(file))
    ]
    assert upward == []


def test_no_files_include_each_other_in_a_circle(includes):
    """A header and the C file of its name count as one."""
    needs = collections.defaultdict(set)
    for file, headers in includes.items():
        needs[file[:-2]] |= {header[:-2] for header in headers} - {file[:-2]}
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" is included by ".join(error.args[1]))


def test_no_folder_is_crowded():
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    files = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    counts = collections.Counter(map(folder_of, files))
    assert {folder: count for folder, count in counts.items() if count > MOST_FILES} == {}


def test_the_controllers_lock_is_private_to_one_file():
    """The actions and the session run under that lock, and have none of their own to hand over."""
    files = sorted([*CORE.glob("controller/*.[ch]"), *CORE.glob("session/*.[ch]")])
    users = [path for path in files if "pthread_mutex" in path.read_text(encoding="utf-8")]
    assert users == [CORE / "controller/controller.c"]
    assert re.search(r"(?m)^static struct \{\n +pthread_mutex_t lock;", users[0].read_text())
