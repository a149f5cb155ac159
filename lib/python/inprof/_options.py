"""Turns keywords into the text that the core's options take."""

from __future__ import annotations

import os

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping


# The sampler judges every value as text, but could mistake the repr of another type for these.
_ALLOWED = {
    "output": "a path",
    "tags": "a mapping",
    "server": "a URL",
    "service": "text",
    "auth": "a pair of strings, or USER:PASSWORD",
    "headers": "a mapping",
}


def _joined(name: str, value: object) -> object:
    if name == "headers" and hasattr(value, "items"):
        lines = [f"{key}: {text}" for key, text in value.items()]
        if any("\n" in line for line in lines) or any(
            set(f"{key}") & set(":=") for key, _ in value.items()
        ):
            raise _native.UsageError("headers must have plain names, and no line breaks")
        return "".join(f"{line}\n" for line in lines)
    if isinstance(value, (list, tuple, set, frozenset)) and name in {"labels", "mode"}:
        return ",".join(map(str, value))
    if (
        isinstance(value, (list, tuple))
        and name == "auth"
        and len(value) == 2
        and None not in value
    ):
        return f"{value[0]}:{value[1]}"
    return value


def _encode(name: str, value: object) -> bytes:
    value = _joined(name, value)
    if not isinstance(value, (str, bytes, os.PathLike)):
        if allowed := _ALLOWED.get(name):
            raise _native.UsageError(f"{name} must be {allowed}, not {type(value).__name__}")
        is_number = isinstance(value, int) and not isinstance(value, bool)
        value = f"{value:d}" if is_number else repr(value)
    try:
        text = os.fsencode(value)
    except UnicodeEncodeError:
        shown = "" if name in ("server", "auth", "headers") else f", not {value!a}"
        raise _native.UsageError(f"{name} must be valid text{shown}") from None
    if b"\0" in text:
        raise _native.UsageError(f"{name} must not hold a NUL character")
    return text


def flatten(options: Iterable[tuple[str, object]]) -> tuple[bytes | None, ...]:
    flat: list[bytes | None] = []
    for name, value in options:
        flat += _encode("an option's name", name), None if value is None else _encode(name, value)
    return tuple(flat)


def each(value: object) -> list[object]:
    return list(value) if isinstance(value, (list, tuple, set, frozenset)) else [value]


def repaired(value: object) -> bytes:
    """Give a tag's key or value as the profile has it."""
    if not isinstance(value, bytes):
        text = "" if value is None else str(value)
        try:
            value = text.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            value = text.encode(errors="surrogatepass")
    # The core puts a mark for each bad byte, where Python would put one for several.
    escaped = value.decode(errors="surrogateescape")
    return escaped.translate(dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD)).encode()


def flatten_tags(tags: Mapping[str, object]) -> tuple[bytes, ...]:
    if not hasattr(tags, "items"):
        raise _native.UsageError(f"tags must be a mapping, not {type(tags).__name__}")
    flat: list[bytes] = []
    for key, values in tags.items():
        if not each(values):
            raise _native.UsageError(f"the tag {key!r} needs at least one value")
        for value in each(values):
            flat += repaired(key), repaired(value)
    return tuple(flat)


def moment(value: object) -> object:
    if hasattr(value, "total_seconds"):
        value = value.total_seconds()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return f"{value:.6f}" if isinstance(value, float) else value
