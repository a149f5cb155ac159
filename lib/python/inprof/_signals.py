"""Tells the exception of a signal's handler from a failure of the code that it has interrupted."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

_CO_VARARGS = 0x04  # inspect has it too, but is slow to import.


def is_from_handler(error: BaseException) -> bool:
    """Whether a signal's handler has raised `error`, which may be of any class."""
    entry = error.__traceback__
    while entry and not _is_handler(entry.tb_frame):
        entry = entry.tb_next
    return entry is not None


def _is_handler(frame: FrameType) -> bool:
    """Python gives a handler the frame that it interrupts, which is therefore its caller too."""
    code, values = frame.f_code, frame.f_locals
    arguments = [values.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & _CO_VARARGS:
        rest = values.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        arguments += rest if type(rest) is tuple else ()
    return frame.f_back is not None and any(each is frame.f_back for each in arguments)
