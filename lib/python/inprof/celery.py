"""Importing this tags each Celery task with `task`, its name. It starts no sampling.

The setting `inprof_task_tags` is a callable, or its dotted path. It is given each task as that is
about to run, with `task.request` filled in, and returns more tags or None.
"""

from __future__ import annotations

import weakref
from typing import Any

from celery import signals
from celery.utils.imports import symbol_by_name

from . import _user_tags

__all__: list[str] = []

_SETTING = "inprof_task_tags"
_by_app: weakref.WeakKeyDictionary[Any, _user_tags.UserTags] = weakref.WeakKeyDictionary()


def _user_tags_of(app: Any) -> _user_tags.UserTags:
    if (known := _by_app.get(app)) is None:
        setting = app.conf.get(_SETTING)

        def call(task: object) -> Any:  # So a bad setting is one more failure of the callable.
            return symbol_by_name(setting)(task)

        known = _by_app[app] = _user_tags.UserTags(None if setting is None else call, _SETTING)
    return known


def _before(task: Any, **_details: object) -> None:
    tags, _ = _user_tags_of(task.app).added_to({"task": task.name}, task)
    # Each run has a request of its own, in every kind of pool and when tasks nest.
    task.request._inprof_scope = tags.open()


def _after(task: Any, **_details: object) -> None:
    if (scope := vars(task.request).pop("_inprof_scope", None)) is not None:
        scope.close()


signals.task_prerun.connect(_before)
signals.task_postrun.connect(_after)
