"""Tags samples with OpenTelemetry's current span. It starts no sampling.

    provider.add_span_processor(inprof.otel.SpanProcessor())

A span may start in one task, be current in others and end in yet another, so its start and end say
nothing of who works for it. The processor only prepares each span's tags. They are applied whenever
OpenTelemetry's context changes, and from there both are inherited alike, as context variables.
"""

from __future__ import annotations

import contextvars
import functools
import threading
from collections.abc import Callable
from typing import Any

from opentelemetry import context, trace
from opentelemetry.sdk import trace as sdk

from ._native import Scope, tag
from ._user_tags import log

__all__ = ["SpanProcessor"]

_NO_SPAN = tag(span_id=None, trace_id=None, span_name=None)

# Contexts that are never detached, and tasks that each start the next, nest without end.
_MOST_SCOPES = 32


class _Mark:
    """The tags of a span, kept on it. With `root_only`, its descendants share them."""

    __slots__ = "ids", "processor", "span_id", "tags"

    def __init__(self, processor: SpanProcessor, span: Any) -> None:
        ids = span.get_span_context()
        self.processor, self.span_id = processor, ids.span_id
        self.ids = {
            "span_id": f"{ids.span_id:016x}",
            "trace_id": f"{ids.trace_id:032x}" if processor._has_trace_id else None,
        }
        self.take_name(span)

    def take_name(self, span: Any) -> None:
        self.tags = tag(self.ids, span_name=span.name)


# The scopes that this context has open, outermost first. An outer span's scope stays open under an
# inner one's: if it were opened anew inside a tagged generator, it would go with that generator.
_scopes: contextvars.ContextVar[tuple[tuple[tag, Scope], ...]] = contextvars.ContextVar(
    "inprof.otel", default=()
)
_hooking = threading.Lock()
_is_hooked = False
_has_failed = False


def _report(error: Exception) -> None:
    global _has_failed
    if not _has_failed:
        _has_failed = True
        log(f"cannot follow OpenTelemetry, so samples may lack their span (said once): {error!r}")


def _mark_of(span: object) -> _Mark | None:
    mark = getattr(span, "_inprof_mark", None)
    return mark if type(mark) is _Mark and mark.processor._is_on else None


def _follow(*, is_return: bool) -> None:
    """Apply the current span's tags. A return also closes the scopes that were opened since."""
    mark = _mark_of(trace.get_current_span())
    wanted = mark.tags if mark else _NO_SPAN
    scopes = before = _scopes.get()
    while is_return and scopes and scopes[-1][0] is not wanted:
        scopes[-1][1].close()
        scopes = scopes[:-1]
    if wanted is not (scopes[-1][0] if scopes else _NO_SPAN):
        if len(scopes) == _MOST_SCOPES:
            scopes[0][1].close()
            scopes = scopes[1:]
        scopes += ((wanted, wanted.open()),)
    if scopes is not before:
        _scopes.set(scopes)


def _after_rename(span: Any, *_arguments: object) -> None:
    mark = _mark_of(span)
    if mark and mark.span_id == span.get_span_context().span_id:
        mark.take_name(span)
        _follow(is_return=False)


def _hook(owner: object, name: str, after: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def followed(*args: object, **kwargs: object) -> object:
        result = original(*args, **kwargs)
        try:
            after(*args)
        except Exception as error:
            _report(error)
        return result

    setattr(owner, name, followed)


def _hook_once() -> None:
    global _is_hooked
    with _hooking:
        if not _is_hooked:
            _is_hooked = True
            # Callers import `attach` and `detach` by name, but both go through this object.
            runtime = context._RUNTIME_CONTEXT
            _hook(runtime, "detach", lambda *_: _follow(is_return=True))
            _hook(runtime, "attach", lambda *_: _follow(is_return=False))
            _hook(sdk.Span, "update_name", _after_rename)


class SpanProcessor(sdk.SpanProcessor):  # type: ignore[misc, unused-ignore]
    """Tags samples with the `span_id`, `trace_id` and `span_name` of the current span.

    With `root_only`, they are those of its outermost ancestor in this process. `trace_id=False`
    leaves that tag out.
    """

    def __init__(self, *, root_only: bool = False, trace_id: bool = True) -> None:
        self._is_root_only, self._has_trace_id, self._is_on = root_only, trace_id, True
        try:
            _hook_once()
        except Exception as error:
            _report(error)

    def on_start(self, span: Any, parent_context: context.Context | None = None) -> None:
        try:
            if not self._is_on or not span.get_span_context().trace_flags.sampled:
                return
            mark = _mark_of(trace.get_current_span(parent_context)) if self._is_root_only else None
            if mark is None or mark.processor is not self:
                mark = _Mark(self, span)
                span.set_attribute("pyroscope.profile.id", mark.ids["span_id"])
            span._inprof_mark = mark
        except Exception as error:
            _report(error)

    def shutdown(self) -> None:
        self._is_on = False
        try:
            _follow(is_return=True)
        except Exception as error:
            _report(error)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return True  # Older SDKs give None, which keeps later processors from being flushed.
