"""Profiles: reading, reporting and saving."""

from __future__ import annotations

import os
import sys

from . import _native, _options

TYPE_CHECKING = False  # Importing typing would double the time that `import inprof` takes.
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from datetime import datetime, timedelta
    from typing import Any, Literal

    from ._native import Path, Sample, Stats

    Moment = str | float | timedelta | datetime

_WARNING = "warning: "


class Profile:
    """Samples that have been taken. Get one from stop, run, snapshot or load."""

    __slots__ = ("_data",)

    def __init__(self, data: _native.Data | None = None) -> None:
        self._data = data

    def __repr__(self) -> str:
        if self._data is None:
            return "<inprof.Profile, not filled in>"
        stats = self.stats
        amount = {"alloc": "of allocations", "wall": f"{stats['wall']:.3f} s of wall time"}.get(
            str(stats["mode"]).partition(",")[0], f"{stats['cpu']:.3f} s of CPU"
        )
        return f"<inprof.Profile of {stats['samples']} samples, {amount}>"

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(repr(self) if self._data is None else self.report())

    def _repr_html_(self) -> str | None:
        from . import _notebook

        return None if self._data is None else _notebook.page_of(self)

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

    def filter(
        self,
        tags: Mapping[str, object] | None = None,
        *,
        only: Path | Sequence[Path] | None = None,
        hide: Path | Sequence[Path] | None = None,
        depth: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        type: str | None = None,
    ) -> Profile:
        """Give a narrower profile. What matches nothing gives a RuntimeWarning.

        A tag's value may be a list, of which any will do, or end in `*` for a prefix. A key that
        ends in `!` rules its values out. `only` and `hide` take paths and modules.
        `type` is the sample type that views show, such as "cpu", "await" or "alloc_objects".
        """
        if not _options.each(only):
            _warn("only: the list is empty, so all code is kept", stacklevel=2)
        options: list[tuple[str, object]] = [
            *(("only", place) for place in _options.each(only)),
            *(("hide", place) for place in _options.each(hide)),
            ("depth", depth),
            ("since", _options.moment(since)),
            ("until", _options.moment(until)),
            ("type", type),
        ]
        given = _options.flatten(option for option in options if option[1] is not None)
        return _with_warnings(self._filled.filter(_options.flatten_tags(tags or {}), given))

    def report(
        self,
        by: str | None = None,
        *,
        tree: bool = False,
        lines: bool = False,
        json: bool = False,
        limit: int | None = None,
    ) -> str:
        """Give the hottest functions as text, or with `by`, the share of each value of that tag."""
        key = None if by is None else _options.repaired(by)
        return self._filled.render(
            "report", _flags(by=key, tree=tree, lines=lines, json=json, limit=limit)
        )

    def annotate(self, *, limit: int | None = None) -> str:
        """Give the hot lines amid their source, hottest function first."""
        return self._filled.render("annotate", _flags(limit=limit))

    def diff(
        self,
        after: Profile,
        output: Path | None = None,
        *,
        per: Literal["run", "second"] | None = None,
        fail_over: str | None = None,
        shares: bool = False,
        json: bool = False,
        limit: int | None = None,
        source: bool = True,
        drop_tags: str | Sequence[str] | None = None,
    ) -> str:
        """Say what has changed from this profile to `after`.

        `per` overrides the basis, which otherwise follows from how each side ended. With a
        `fail_over` such as "20%", Error is raised if anything really grew by more, or if that
        cannot be told. `output` is a page to write too, to which `source` and `drop_tags` apply
        as in save.
        """
        if not isinstance(after, Profile):
            raise TypeError(f"after must be a Profile, not {type(after).__name__}")
        flags = _flags(output=output, per=per, shares=shares, json=json, limit=limit)
        flags += _options.flatten([("fail-over", fail_over)])
        return self._filled.render("diff", flags + _omissions(source, drop_tags), after._filled)

    def save(
        self, path: Path, *, source: bool = True, drop_tags: str | Sequence[str] | None = None
    ) -> None:
        """Write the format that the suffix names, such as .html, .inprof or .pb.gz.

        Without `source` a page gets no lines of code. `drop_tags` are keys to leave out, and one
        that the profile lacks gives a RuntimeWarning.
        """
        for note in self._filled.save(path, _omissions(source, drop_tags)).split("\n"):
            if note.startswith(_WARNING):
                _warn(note.removeprefix(_WARNING), stacklevel=2)


def shown_file(file: str) -> str:
    """Give the name that profiles have for a file, without the process id of a kernel."""
    directory, name = os.path.split(file)
    kernel, _, process = os.path.basename(directory).partition("_")
    is_cell = kernel == "ipykernel" and process.isdigit() and name.removesuffix(".py").isdigit()
    return f"<ipykernel>/{name}" if is_cell else file


def with_sources(data: _native.Data) -> _native.Data:
    """Add the source that only this process has, such as that of a notebook's cells."""
    cache = getattr(sys.modules.get("linecache"), "cache", {})
    for file, entry in list(cache.items()):
        # Such an entry has no time of modification. The code of `python -c` is one, but that is
        # part of the command line, which a profile does not keep.
        if len(entry) == 4 and entry[1] is None and file != "<string>":
            text = "\n".join(str(line).rstrip("\r\n") for line in entry[2]) + "\n"
            data.give_source(_options.repaired(shown_file(file)), text.encode(errors="replace"))
    return data


def _flags(**flags: object) -> tuple[bytes | None, ...]:
    return _options.flatten(
        (name, str(value).lower() if isinstance(value, bool) else value)
        for name, value in flags.items()
    )


def _omissions(source: bool, drop_tags: str | Sequence[str] | None) -> tuple[bytes | None, ...]:
    keys = [] if drop_tags is None else _options.each(drop_tags)
    dropped = (("drop-tag", _options.repaired(key)) for key in keys)
    return _options.flatten([("no-source", "false" if source else "true"), *dropped])


def _warn(message: str, stacklevel: int) -> None:
    import warnings  # it is slow to import, and seldom needed

    warnings.warn(message, RuntimeWarning, stacklevel=stacklevel + 1)


def _with_warnings(data: _native.Data) -> Profile:
    index = 0
    while (message := data.warning(index)) is not None:
        _warn(message, stacklevel=3)
        index += 1
    return Profile(data)


def load(*paths: Path) -> Profile:
    """Read recordings, directories, pprof files and folded text into one profile.

    A file that is cut short or damaged gives what can be read, and a RuntimeWarning.
    """
    if not paths:
        raise _native.UsageError("load needs the path of at least one recording or directory")
    return _with_warnings(_native.load(*map(os.fsencode, paths)))
