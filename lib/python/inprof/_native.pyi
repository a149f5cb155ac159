import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypedDict, TypeVar, final

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Path, Options and Stats exist for type checkers alone.
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

class Options(TypedDict, total=False):
    mode: Literal["cpu"] | None
    rate: int | None
    tags: Mapping[str, object] | None
    native: Literal[False] | None
    subprocesses: bool | None
    max_depth: int | None
    timer: Literal["auto", "perf", "thread", "itimer"] | None
    signal: int | str | None
    max_size: int | str | None
    standby: Literal[False] | None

class Stats(TypedDict):
    samples: int
    lost: dict[str, int]
    rate: float
    requested_rate: int
    timer: str | None
    threads: int
    processes: int
    duration: float
    cpu: float
    overhead: float
    truncated: int
    tags_dropped: int
    tags_cut: int
    error: str | None

class Error(Exception): ...
class UsageError(Error, ValueError): ...

class Frame(NamedTuple):
    name: str
    file: str
    line: int

class Sample(NamedTuple):
    stack: tuple[Frame, ...]
    tags: dict[str, str]
    values: dict[str, int]
    time: float
    pid: int
    thread_id: int
    thread_name: str

@final
class Scope:
    def close(self) -> None: ...
    def _suspend(self) -> object: ...
    def _resume(self, suspended: object, /) -> None: ...

@final
class tag:
    def __new__(cls, mapping: Mapping[str, object] | None = None, /, **tags: object) -> Self: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def __call__(self, function: _Function, /) -> _Function: ...
    def open(self) -> Scope: ...

@final
class Data:
    def save(self, path: Path, /) -> None: ...
    def report(self, by: str | None, /) -> str: ...
    def stats(self) -> Stats: ...
    def warning(self, index: int, /) -> str | None: ...
    def samples(self) -> Iterator[Sample]: ...

version: str

def attach() -> None: ...
def begin(options: tuple[bytes | None, ...], tags: object, is_run: bool, /) -> object: ...
def end(run: object, /) -> Data | None: ...
def snapshot() -> Data: ...
def load(*paths: bytes) -> Data: ...
def command(*arguments: bytes) -> int: ...
def name_thread(handle: int, native_id: int, name: bytes, /) -> None: ...
def before_exit() -> None: ...
def running() -> bool: ...
def stats() -> Stats: ...
def current_tags() -> dict[str, str]: ...
