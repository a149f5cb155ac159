"""Compiles and links with the system's C compiler. Paths are relative to the project's root.

The flags that Python was built with are left out on purpose. Conda's name a linker of its own,
which cannot link against the system's libraries, and would tie the executable to one environment.
"""

import hashlib
import os
import shlex
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools.errors import CompileError, LinkError

# Sources that take in a directory's files through the assembler, which the compiler does not see.
EMBEDDED = {"ext/core/report/html/assets.c": "ext/core/report/html/page"}

WITHOUT_PYTHON_HEADERS = (
    "ext/python/capture/",
    "ext/python/vm/",
    "ext/python/layout.c",
    "ext/preload/",
)

# An extension gets Python's symbols from the interpreter that loads it.
EXTENSION_FLAGS = [
    "-shared",
    *(["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []),
]


def from_environment(*names: str) -> list[str]:
    return [word for name in names for word in shlex.split(os.environ.get(name, ""))]


def compiler() -> list[str]:
    return from_environment("CC") or ["cc"]


def python_flags() -> list[str]:
    directories = dict.fromkeys(sysconfig.get_path(name) for name in ("include", "platinclude"))
    return [word for directory in directories for word in ("-isystem", directory)]


def compile_all(sources: list[str]) -> list[Path]:
    with ThreadPoolExecutor(
        len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    ) as pool:
        return list(pool.map(_compile, sources))


def link(objects: list[Path], output: Path, flags: list[str]) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [*compiler(), *from_environment("CFLAGS", "LDFLAGS"), *shared_flags("ldflags")]
    unfinished = output.with_suffix(f".{os.getpid()}.tmp")  # Builds may run side by side.
    if subprocess.call([*command, "-o", unfinished, *objects, *flags]) != 0:
        raise LinkError(f"could not link {output}")
    unfinished.replace(output)


def shared_flags(name: str) -> list[str]:
    """Those in the core's file of that name, and in this system's."""
    files = Path("ext/core", name), Path("ext/core/platform", sys.platform, name)
    return [word for file in files if file.exists() for word in file.read_text("utf-8").split()]


def _compile(source: str) -> Path:
    command = [*compiler(), *shared_flags("cflags"), "-O2", "-g", "-DINPROF_API="]
    command += ["-Iinclude", "-Iext/core", *from_environment("CPPFLAGS", "CFLAGS")]
    if os.environ.get("WERROR") == "1":
        command.append("-Werror")
    embedded = []
    if source in EMBEDDED:
        embedded = list(Path(EMBEDDED[source]).iterdir())
        command.append("-fno-lto")
    interpreter = ""
    if source.startswith(WITHOUT_PYTHON_HEADERS):
        command.append("-Iext/python")
    elif source.startswith("ext/python/"):
        # NDEBUG, or the assertions in Python's inline functions would run in the signal handler.
        command += ["-Iext/python", "-DNDEBUG", *python_flags()]
        interpreter = sys.version

    # Objects are filed under what made them, so all interpreters share one build of the core.
    recipe = hashlib.sha256(repr((command, interpreter)).encode()).hexdigest()[:12]
    target = Path("build/objects", recipe, source).with_suffix(".o")
    if not _is_current(target, embedded):
        _make_object(command, source, target)
    return target


def _is_current(target: Path, embedded: list[Path]) -> bool:
    try:
        rules = target.with_suffix(".d").read_text(encoding="utf-8").replace("\\\n", " ")
        inputs = [*rules.partition("\n")[0].partition(":")[2].split(), *embedded]
        return all(os.stat(path).st_mtime < target.stat().st_mtime for path in inputs)
    except FileNotFoundError:
        return False


def _make_object(command: list[str], source: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    unfinished = target.with_suffix(f".{os.getpid()}.tmp")
    # The flags are those of the Makefile and the gem, so that ccache shares the objects.
    outputs = ["-MMD", "-MP", "-MT", target, "-MF", target.with_suffix(".d"), "-o", unfinished]
    started = time.time()
    if subprocess.call([*command, *outputs, "-c", source]) != 0:
        raise CompileError(f"could not compile {source}")
    os.utime(unfinished, (started, started))  # An edit made meanwhile must count as newer.
    unfinished.replace(target)
