"""The callable by which a user adds tags to each request or task."""

from __future__ import annotations

import contextlib
import itertools
import os
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from ._native import UsageError, tag
from ._signals import is_from_handler

Function = Callable[[Any], Mapping[str, object] | None]

# The sampler's limit. Cutting to it here keeps the place of the route, which is filled in last.
_MAX_TAGS = 32


def log(message: str) -> None:
    # Not through sys.stderr, which servers replace, and which may be closed.
    with contextlib.suppress(OSError):
        os.write(2, f"inprof: {message}\n".encode(errors="replace"))


class UserTags:
    """Calls the function, if there is one. Its failure must never be the request's."""

    def __init__(self, function: Function | None, name: str) -> None:
        if function is not None and not callable(function):
            raise UsageError(f"{name} must be a callable, not {type(function).__name__}")
        self._function, self._name, self._has_failed = function, name, False

    def added_to(self, own: Mapping[str, object], subject: object) -> tuple[tag, bool]:
        """Give all the tags, and whether the user has chosen the route."""
        if self._function is not None:
            try:
                if (added := self._function(subject)) is not None:
                    kept = itertools.islice({**own, **added}.items(), _MAX_TAGS)
                    return tag(dict(kept)), "route" in added
            except Exception as error:
                if is_from_handler(error):  # It may be the request's deadline.
                    raise
                self._report(error)
        return tag(own), False

    def _report(self, error: Exception) -> None:
        if not self._has_failed:
            self._has_failed = True
            reason = "".join(traceback.format_exception_only(error)).strip()
            log(f"the callable in {self._name} failed, so added no tags (said once): {reason}")
