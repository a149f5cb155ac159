"""Profiles: reading, reporting and saving."""

from __future__ import annotations

import os

from . import _native

TYPE_CHECKING = False  # Importing typing would double the time that `import inprof` takes.
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._native import Path, Sample, Stats


class Profile:
    """Samples that have been taken. Get one from stop, run, snapshot or load."""

    __slots__ = ("_data",)

    def __init__(self, data: _native.Data | None = None) -> None:
        self._data = data

    def __repr__(self) -> str:
        if self._data is None:
            return "<inprof.Profile, not filled in>"
        stats = self.stats
        return f"<inprof.Profile of {stats['samples']} samples, {stats['cpu']:.3f} s of CPU>"

    @property
    def _filled(self) -> _native.Data:
        if self._data is None:
            raise _native.Error(
                "this profile is not filled in: its `with inprof.run()` block has not ended, "
                "or sampling was stopped before it did"
            )
        return self._data

    @property
    def stats(self) -> Stats:
        """The figures of all its processes, under the same names as inprof.stats() gives."""
        return self._filled.stats()

    def samples(self) -> Iterator[Sample]:
        """Yield every sample, in order of time."""
        yield from self._filled.samples()

    def report(self, by: str | None = None) -> str:
        """Give the hottest functions as text, or with `by`, the share of each value of that tag."""
        if isinstance(by, str):  # Repaired, as the key was.
            by = by.encode(errors="surrogateescape").decode(errors="replace")
        return self._filled.report(by)

    def save(self, path: Path) -> None:
        """Write the format that the suffix names: .inprof, .pb.gz, .pprof or .folded."""
        self._filled.save(path)


def load(*paths: Path) -> Profile:
    """Read recordings, and directories of them, into one profile.

    A file that is cut short or damaged gives what can be read, and a RuntimeWarning.
    """
    if not paths:
        raise _native.UsageError("load needs the path of at least one recording or directory")
    data = _native.load(*map(os.fsencode, paths))
    index = 0
    while (message := data.warning(index)) is not None:
        import warnings  # it is slow to import, and seldom needed

        warnings.warn(message, RuntimeWarning, stacklevel=2)
        index += 1
    return Profile(data)
