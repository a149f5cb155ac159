"""Passes the names of threading's threads on to the sampler, which cannot ask without the GIL."""

from __future__ import annotations

import threading

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_is_following = False


def _name(thread: threading.Thread) -> None:
    # A subclass may be half built, or may have redefined these.
    handle, native_id = getattr(thread, "_ident", None), getattr(thread, "_native_id", None)
    if _native.running() and isinstance(handle, int) and isinstance(native_id, int):
        name = str(getattr(thread, "_name", ""))
        try:
            encoded = name.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            encoded = name.encode(errors="surrogatepass")
        _native.name_thread(handle, native_id, encoded)  # It repairs the bytes.


def name_all() -> None:
    """Name the threads that are older than the sampling."""
    for thread in threading.enumerate():
        _name(thread)


def follow_names() -> None:
    """From now on, name each thread as it starts and when it is renamed."""
    global _is_following
    if _is_following:
        return
    _is_following = True
    thread_class: Any = threading.Thread
    # It runs on the new thread and returns before run() begins, so no stack gains a frame.
    set_native_id = thread_class._set_native_id
    name = thread_class.name

    def on_start(thread: threading.Thread) -> None:
        set_native_id(thread)
        _name(thread)

    def on_rename(thread: threading.Thread, value: str) -> None:
        name.fset(thread, value)
        _name(thread)

    thread_class._set_native_id = on_start
    thread_class.name = name.setter(on_rename)
