"""Leaves out the cases that mean nothing on their interpreter, so that they are not skipped.

A file that uses it names it in its `pytest_plugins`. PYTEST_DONT_REWRITE
"""

import functools
import re
import shlex
import subprocess

import pytest


def only_where(condition):
    """The condition gets the version line of a case's Ruby, or "", and the case's parameters."""

    def decorate(test):
        test.is_applicable = condition
        return test

    return decorate


def release_where(condition):
    """Marks the cases `release` of which the condition is true."""

    def decorate(test):
        test.is_for_release = condition
        return test

    return decorate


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


def ask(item, question, default):
    condition = getattr(getattr(item, "function", None), question, None)
    if not condition:
        return default
    parameters = dict(item.callspec.params) if hasattr(item, "callspec") else {}
    command = parameters.pop("interpreter", None)
    return condition(version_of(command) if command else "", **parameters)


@pytest.hookimpl(tryfirst=True)  # so that -m sees the marks
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if ask(item, "is_applicable", True)]
    for item in items:
        if ask(item, "is_for_release", False):
            item.add_marker(pytest.mark.release)
