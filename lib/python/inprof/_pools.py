"""Has a pool's jobs run under their submitter's tags, and its threads and workers under none.

The hooks are on classes, so they reach pools that exist already. Where they can, they lie beneath
the public methods, which subclasses replace. None leaves a frame under a job.

anyio, trio, asgiref and asyncio.to_thread copy the whole context for each job, and need no hook.
"""

from __future__ import annotations

import sys
from types import FunctionType, MethodType

from . import _imports, _jobs, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType
    from typing import Any

    Function = Callable[..., Any]

# A thread or a process that runs the code of one of these serves a pool, and not its starter.
_POOL_MODULES = (
    "anyio._backends.",
    "billiard.pool",
    "concurrent.futures.",
    "joblib.externals.loky.backend.queues",
    "joblib.externals.loky.process_executor",
    "loky.backend.queues",
    "loky.process_executor",
    "multiprocess.managers",
    "multiprocess.pool",
    "multiprocess.queues",
    "multiprocessing.managers",
    "multiprocessing.pool",
    "multiprocessing.queues",
    "pebble.pool.",
    "trio._core._thread_cache",
)

# A pool starts its workers in these methods, even if a subclass gives them other code to run.
_POOL_STARTERS = (
    "_adjust_process_count",
    "_adjust_thread_count",
    "_repopulate_pool",
    "_repopulate_pool_static",
    "_spawn_process",
)


def _replace(owner: type, name: str, wrapper: Function) -> None:
    """Put `wrapper` in the place of a method, whose name and signature it takes."""
    import functools

    setattr(owner, name, functools.wraps(getattr(owner, name))(wrapper))


class _Frameless:
    """A private method that is wrapped as it is bound, so that the hook leaves no frame."""

    def __init__(self, owner: type, name: str, wrap: Callable[[Any, Function], Function]) -> None:
        self._original, self._wrap = getattr(owner, name), wrap

        def unbound(instance: object, /, *args: object, **kwargs: object) -> object:
            return self.__get__(instance)(*args, **kwargs)

        _replace(owner, name, unbound)
        self._unbound = unbound
        setattr(owner, name, self)

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        """Another patch may take it from the class's dictionary, and call it as a function."""
        return self._unbound(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        if instance is None:
            return self._unbound
        return self._wrap(instance, self._original.__get__(instance))


def _as_job(function: Function) -> Function:
    return _native.Carried(function, _native.get_tags(), True)


def _as_callback(function: Any) -> Any:
    return _native.Carried(function, _native.get_tags()) if callable(function) else function


def _as_remote_job(function: Function) -> Function:
    return _jobs.for_process(function, _native.get_tags())


def _wrap_first(owner: type, name: str, keyword: str, wrap: Callable[[Any], Function]) -> None:
    """Have a method's first argument wrapped, however it is passed."""
    original = getattr(owner, name)

    def method(self: object, /, *args: object, **kwargs: object) -> object:
        if args:
            args = wrap(args[0]), *args[1:]
        elif keyword in kwargs:
            kwargs[keyword] = wrap(kwargs[keyword])
        return original(self, *args, **kwargs)

    _replace(owner, name, method)


def _after_init(owner: type, amend: Callable[[Any], None]) -> None:
    original = owner.__init__  # type: ignore[misc]

    def init(self: object, /, *args: object, **kwargs: object) -> None:
        original(self, *args, **kwargs)
        try:  # noqa: SIM105 (contextlib would double the cost)
            amend(self)
        except AttributeError:  # A version with other fields runs its jobs without their tags.
            pass

    _replace(owner, "__init__", init)


def _is_pool_starting() -> bool:
    """A forked worker still has its pool's frames, beyond `_bootstrap`."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "_bootstrap":
        if frame.f_code.co_name in _POOL_STARTERS:
            return True
        frame = frame.f_back
    return False


def _runs_pool_code(worker: object) -> bool:
    """A public method of a pool is no such code, though a program may give it a thread."""
    target = getattr(worker, "_target", None)
    modules = [kind.__module__ for kind in (*type(worker).__mro__, *type(target).__mro__)]
    if type(target) in (FunctionType, MethodType):
        name = getattr(target, "__name__", "")
        if name.startswith(("_", "worker")) or name.endswith("_loop"):
            modules.append(getattr(target, "__module__", ""))
    return any(str(module).startswith(_POOL_MODULES) for module in modules)


def _serves_pool(worker: object) -> bool:
    return _runs_pool_code(worker) or _is_pool_starting()


def _hook_threads(module: Any) -> None:
    start = module.Thread.start
    start_untagged = _native.Carried(start, None)

    def start_thread(self: object) -> object:
        return (start_untagged if _serves_pool(self) else start)(self)

    _replace(module.Thread, "start", start_thread)


def _choose_launch(launch: Function, process: Any) -> Function:
    if not _serves_pool(process):
        return launch
    process._inprof_is_forked_worker = True
    return _native.Carried(launch, None)


def _hook_fork(module: Any) -> None:
    def wrap(_popen: object, launch: Function) -> Function:
        return MethodType(_native.call_chosen, MethodType(_choose_launch, launch))

    _Frameless(module.Popen, "_launch", wrap)


def _before_bootstrap(process: object, bootstrap: Function) -> Function:
    """It runs in the child, which never returns to the `tag_process` blocks it was forked in."""
    if hasattr(process, "_inprof_is_forked_worker"):
        _native.forget_process_tags()
    return bootstrap


def _hook_process(module: Any) -> None:
    _Frameless(module.BaseProcess, "_bootstrap", _before_bootstrap)


def _note_tags(item: Any) -> None:
    item._inprof_tags = _native.get_tags()


def _under_noted_tags(item: object, run: Function) -> Function:
    return _native.Carried(run, getattr(item, "_inprof_tags", None), True)


def _hook_thread_executor(module: Any) -> None:
    """The function is left as it is, since it may be on its way to another interpreter."""
    _after_init(module._WorkItem, _note_tags)
    _Frameless(module._WorkItem, "run", _under_noted_tags)


def _hook_process_executor(module: Any) -> None:
    def on_submit(item: Any) -> None:
        item.fn = _as_remote_job(item.fn)

    def on_send(item: Any) -> None:  # Sampling may have begun while the job was waiting.
        if type(item.fn) is not _jobs.Job:
            item.fn = _jobs.for_process(item.fn, None)

    _after_init(module._WorkItem, on_submit)
    _after_init(module._CallItem, on_send)


def _hook_futures(module: Any) -> None:
    """joblib submits most of its jobs from the callbacks of earlier ones."""
    _wrap_first(module.Future, "add_done_callback", "fn", _as_callback)
    if sys.version_info < (3, 14):
        return
    original = module.Executor.map

    def map_all(self: object, /, *args: object, **kwargs: object) -> object:
        results = original(self, *args, **kwargs)
        if kwargs.get("buffersize") is None:
            return results
        return _native.carry(_relay)(results)  # It submits more jobs as it is read.

    _replace(module.Executor, "map", map_all)


def _relay(results: Iterable[object]) -> Iterator[object]:
    yield from results


def _carry_callbacks(result: Any) -> None:
    result._callback = _as_callback(result._callback)
    result._error_callback = _as_callback(result._error_callback)


def _as_jobs(
    tasks: Iterable[tuple[Any, ...]], tags: object, reraise: Function
) -> Iterator[tuple[object, ...]]:
    """It runs on the pool's thread, which reads the submitter's iterable and sends each task.

    `reraise` stands for an iterable that failed, and a worker knows it by its identity.
    """
    before = _native.swap_tags(tags)
    try:
        for job, index, function, *rest in tasks:
            if function is not reraise:
                function = _jobs.for_process(function, tags)
            yield job, index, function, *rest
    finally:
        _native.swap_tags(before)


def _hook_pool(module: Any) -> None:
    generate, reraise = module.Pool._guarded_task_generation, module._helper_reraises_exception

    def generate_jobs(*args: object, **kwargs: object) -> object:
        return _as_jobs(generate(*args, **kwargs), _native.get_tags(), reraise)

    _replace(module.Pool, "_guarded_task_generation", generate_jobs)
    _wrap_first(module.Pool, "apply_async", "func", _as_remote_job)
    _after_init(module.ApplyResult, _carry_callbacks)


def _hook_billiard(module: Any) -> None:
    for name in "apply_async", "_map_async", "imap", "imap_unordered":
        _wrap_first(module.Pool, name, "func", _as_remote_job)
    _after_init(module.ApplyResult, _carry_callbacks)


def _hook_gevent(module: Any) -> None:
    """All but `spawn` may submit from a greenlet of their own, which has no tags."""
    for name in "spawn", "apply_async", "map", "map_async", "imap", "imap_unordered":
        _wrap_first(module.ThreadPool, name, "func", _as_job)


def _hook_pebble_processes(module: Any) -> None:
    _wrap_first(module.ProcessPool, "schedule", "function", _as_remote_job)


def _hook_pebble_threads(module: Any) -> None:
    _wrap_first(module.ThreadPool, "schedule", "function", _as_job)


def follow() -> None:
    """Hook the pools that the program has imported, and those that it will."""
    hooks = {
        "billiard.pool": _hook_billiard,
        "billiard.popen_fork": _hook_fork,
        "billiard.process": _hook_process,
        "concurrent.futures._base": _hook_futures,
        "concurrent.futures.process": _hook_process_executor,
        "concurrent.futures.thread": _hook_thread_executor,
        "gevent.threadpool": _hook_gevent,
        "joblib.externals.loky.process_executor": _hook_process_executor,
        "loky.process_executor": _hook_process_executor,
        "multiprocess.pool": _hook_pool,
        "multiprocess.popen_fork": _hook_fork,
        "multiprocess.process": _hook_process,
        "multiprocessing.pool": _hook_pool,
        "multiprocessing.popen_fork": _hook_fork,
        "multiprocessing.process": _hook_process,
        "pebble.pool.process": _hook_pebble_processes,
        "pebble.pool.thread": _hook_pebble_threads,
    }
    if getattr(sys.flags, "thread_inherit_context", False):
        hooks["threading"] = _hook_threads
    _imports.follow(hooks)
