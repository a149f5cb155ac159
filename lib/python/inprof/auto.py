"""Importing this starts inprof with the options in the INPROF_* variables, unless it is running."""

from . import running, start

if not running():
    start()
