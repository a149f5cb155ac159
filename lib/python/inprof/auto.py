"""Importing this starts inprof with the options in the INPROF_* variables, unless it is running.

A bad option raises. If anything else keeps it from starting, it says so and the program goes on.
"""

from . import Error, UsageError, running, start

try:
    if not running():
        start()
except UsageError:
    raise
except Error as error:
    from ._user_tags import log

    log(f"this process is not sampled: {error}")
