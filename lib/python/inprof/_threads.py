"""Passes the names of threading's threads on to the sampler, which cannot ask without the GIL.

It leaves threading to the program to import, which takes longer than all of inprof does.
"""

from __future__ import annotations

import _thread
import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    import threading
    from typing import Any

_is_following = False


def _threading() -> Any:
    module = sys.modules.get("threading")
    return module if hasattr(module, "main_thread") else None  # It may be half imported.


def _name(thread: threading.Thread) -> None:
    # A subclass may be half built, or may have redefined these.
    handle, native_id = getattr(thread, "_ident", None), getattr(thread, "_native_id", None)
    if _native.wants_threads() and isinstance(handle, int) and isinstance(native_id, int):
        name = str(getattr(thread, "_name", ""))
        try:
            encoded = name.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            encoded = name.encode(errors="surrogatepass")
        _native.name_thread(handle, native_id, encoded)  # It repairs the bytes.


def name_all() -> None:
    """Name the threads that are older than the sampling."""
    if module := _threading():
        for thread in module.enumerate():
            _name(thread)
    elif _thread.get_native_id() == os.getpid():
        _native.name_thread(_thread.get_ident(), os.getpid(), b"MainThread")


def follow_names() -> None:
    """Name each thread as it starts and when it is renamed. It is called before any is started."""
    global _is_following
    if _is_following or not (module := _threading()):
        return
    thread_class = module.Thread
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
    _is_following = True  # It comes last, so that a call that was interrupted is made again.
