"""Picks the cases that each interpreter gets, so that the others are left out and not skipped."""

import functools
import os
import re
import shlex
import subprocess

import pytest

UNDER_ASAN = "libasan" in os.environ.get("LD_PRELOAD", "")


def only_where(condition):
    """The condition gets the version line of a case's Ruby, or "", and the case's parameters."""
    return pytest.mark.only_where.with_args(condition)


def release_where(condition):
    """Marks the cases `release` of which the condition is true."""
    return pytest.mark.release_where.with_args(condition)


def only_on_python(condition=True):
    return only_where(lambda ruby, **_: not ruby and condition)


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
python_alone = only_on_python()
ruby_alone = only_where(lambda ruby, **_: ruby)

# Both languages run the same C there, so Python's case is enough for each commit.
about_the_core = release_where(lambda ruby, **_: ruby)


def is_before_3_3(ruby):
    return ruby.startswith(("ruby 3.1.", "ruby 3.2."))


def has_jit(ruby):
    return bool(re.search(r"\+\wJIT", ruby))


def has_modern_jit(ruby, **_):
    """From 3.3, inprof does nothing differently under a JIT."""
    return has_jit(ruby) and not is_before_3_3(ruby)


@functools.cache
def version_of(command):
    return subprocess.check_output([*shlex.split(command), "--version"], text=True)


def ask(item, marker):
    """Gives the answer of each of the case's conditions of that kind."""
    parameters = dict(item.callspec.params) if hasattr(item, "callspec") else {}
    rubies = item.config.getoption("--ruby")
    command = parameters.pop("interpreter", rubies[0] if rubies else None)
    ruby = version_of(command) if command else ""
    return [mark.args[0](ruby, **parameters) for mark in item.iter_markers(marker)]


def pick(items):
    items[:] = [item for item in items if all(ask(item, "only_where"))]
    for item in items:
        if any(ask(item, "release_where")):
            item.add_marker(pytest.mark.release)
