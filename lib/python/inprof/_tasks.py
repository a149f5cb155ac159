"""Tells wall mode of the asyncio tasks that were suspended before it could see them do so."""

from __future__ import annotations

import gc
import sys
from _contextvars import Context

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _adopt(task: Any, thread_ids: dict[int, int]) -> None:
    # 3.11 has no Task.get_context.
    parts = [task.get_context()] if hasattr(task, "get_context") else gc.get_referents(task)
    for context in parts:
        if isinstance(context, Context):
            thread_id = thread_ids.get(getattr(task.get_loop(), "_thread_id", 0), 0)
            _native.adopt_task(task.get_coro(), context, thread_id)


def _adopt_all(asyncio: Any) -> None:
    loop = asyncio._get_running_loop()
    tasks = set(asyncio.all_tasks(loop) if loop else ())
    # Before 3.14 those of other loops can be had too.
    for name in "_all_tasks", "_scheduled_tasks":
        references = getattr(getattr(asyncio.tasks, name, None), "data", ())
        tasks.update(reference() for reference in list(references))
    threads = sys.modules["threading"].enumerate()
    thread_ids = {thread.ident: thread.native_id or 0 for thread in threads}
    for task in tasks - {None}:
        _adopt(task, thread_ids)


def _after_step(asyncio: Any) -> None:
    _native.note_step(False)
    _adopt_all(asyncio)


def adopt_older() -> None:
    asyncio = sys.modules.get("asyncio")
    if not asyncio or not hasattr(asyncio, "all_tasks"):  # It may be half imported.
        return
    _adopt_all(asyncio)
    if loop := asyncio._get_running_loop():
        # The caller is a task, whose step began unseen.
        _native.note_step(True)
        loop.call_soon(_after_step, asyncio, context=Context())
