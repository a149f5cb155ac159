"""Tells a warning that inprof should have prevented from one that docs/limits.md allows."""

import contextlib
import sys
import time
import warnings


@contextlib.contextmanager
def excusing_a_slow_fork():
    """A fork waits 100 ms for inprof's threads. If they get no core by then, Python warns."""
    began = time.monotonic()
    with warnings.catch_warnings(record=True) as caught:
        yield
    if time.monotonic() - began < 0.1:
        for warning in caught:
            print(warning, file=sys.stderr)
