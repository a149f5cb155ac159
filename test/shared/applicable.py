"""Leaves out the cases that mean nothing on their interpreter, so that they are not skipped.

A file that uses `only_where` names this module in its `pytest_plugins`. PYTEST_DONT_REWRITE
"""

import functools
import re
import shlex
import subprocess


def only_where(condition):
    """The condition gets the version line of a case's Ruby, or "", and the case's parameters."""

    def decorate(test):
        test.is_applicable = condition
        return test

    return decorate


def is_before_3_3(ruby):
    return ruby.startswith(("ruby 3.1.", "ruby 3.2."))


def has_jit(ruby):
    return bool(re.search(r"\+\wJIT", ruby))


@functools.cache
def version_of(command):
    return subprocess.check_output([*shlex.split(command), "--version"], text=True)


def is_applicable(item):
    condition = getattr(getattr(item, "function", None), "is_applicable", None)
    if not condition:
        return True
    parameters = dict(item.callspec.params) if hasattr(item, "callspec") else {}
    command = parameters.pop("interpreter", None)
    return condition(version_of(command) if command else "", **parameters)


def pytest_collection_modifyitems(items):
    items[:] = filter(is_applicable, items)
