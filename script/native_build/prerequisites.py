"""Finds what the build needs from the system, or says how to install what is missing."""

import functools
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from typing import NamedTuple

from setuptools.errors import PlatformError

from . import toolchain


class Prerequisite(NamedTuple):
    name: str
    packages: dict[str, str]  # By package manager.


def _os_release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def _debian_msgpack_package() -> str:
    """It was renamed in Debian 13 and Ubuntu 24.04."""
    older = {"bullseye", "bookworm", "focal", "jammy"}.intersection(_os_release().values())
    return "libmsgpack-dev" if older else "libmsgpack-c-dev"


INSTALL_COMMANDS = {"apt-get": "apt-get install", "dnf": "dnf install", "apk": "apk add"}
PYTHON = f"python3.{sys.version_info.minor}"

COMPILER = Prerequisite(
    "a C compiler", {"apt-get": "gcc libc6-dev", "dnf": "gcc", "apk": "gcc musl-dev linux-headers"}
)
PYTHON_HEADERS = Prerequisite(
    "Python's headers", {"apt-get": f"{PYTHON}-dev", "dnf": f"{PYTHON}-devel", "apk": "python3-dev"}
)
MSGPACK = Prerequisite(
    "msgpack-c",
    {"apt-get": _debian_msgpack_package(), "dnf": "msgpack-devel", "apk": "msgpack-c-dev"},
)
LIBUNWIND = Prerequisite(
    "libunwind", {"apt-get": "libunwind-dev", "dnf": "libunwind-devel", "apk": "libunwind-dev"}
)
LIBDW = Prerequisite(
    "libdw", {"apt-get": "libdw-dev", "dnf": "elfutils-devel", "apk": "elfutils-dev"}
)
ZLIB = Prerequisite("zlib", {"apt-get": "zlib1g-dev", "dnf": "zlib-devel", "apk": "zlib-dev"})

LIBRARY_FLAGS = ["-lz", "-lm", "-ldl"]


@functools.cache
def require_for_sampler() -> None:
    """Raises an error that names everything that is missing."""
    if not _builds("linux/perf_event.h", "0", []):
        raise PlatformError(
            f"{_advice([COMPILER], also=[PYTHON_HEADERS, MSGPACK, ZLIB, LIBUNWIND, LIBDW])}\n"
            f"`{' '.join(toolchain.compiler())}` could not build a program; CC names another."
        )

    missing = _missing_for_reading()
    # These two are loaded when they are first needed, so only their headers count here.
    if not _builds("libunwind.h", "UNW_INFO_FORMAT_IP_OFFSET", []):
        missing.append(LIBUNWIND)
    if not _builds("elfutils/libdwfl.h", "0", []):
        missing.append(LIBDW)
    if missing:
        raise PlatformError(_advice(missing, also=[]))


def obstacle_to_reading() -> str | None:
    """Says why an extension that only reads profiles cannot be built, unless it can."""
    if (
        sys.implementation.name != "cpython"
        or sys.platform not in ("linux", "darwin")
        or sys.maxsize < 2**32
    ):
        return "Reading needs a 64-bit CPython on Linux or macOS"
    missing = _missing_for_reading() if _builds("stdio.h", "0", []) else [COMPILER, MSGPACK]
    if not missing:
        return None
    names = " and ".join(prerequisite.name for prerequisite in missing)
    how = " (`xcode-select --install`, `brew install msgpack`)" if sys.platform == "darwin" else ""
    return (
        f"To read them, install {names}{how}, and then run "
        "`pip install --force-reinstall --no-cache-dir inprof`"
    )


def _missing_for_reading() -> list[Prerequisite]:
    found = (
        (PYTHON_HEADERS, _builds("Python.h", "0", toolchain.python_flags())),
        (MSGPACK, _builds("msgpack.h", "0", [])),  # What is used of it is all in its headers.
        (ZLIB, _builds("zlib.h", "!zlibVersion()", ["-lz"])),
    )
    return [prerequisite for prerequisite, present in found if not present]


def _builds(header: str, expression: str, flags: list[str]) -> bool:
    program = f"#include <{header}>\nint main(void) {{ return {expression}; }}\n"
    command = [*toolchain.compiler(), *toolchain.shared_flags("cflags")]
    command += toolchain.from_environment("CPPFLAGS", "CFLAGS", "LDFLAGS")
    with tempfile.TemporaryDirectory() as directory:
        command += ["-x", "c", "-", "-o", f"{directory}/probe", *flags]
        try:
            result = subprocess.run(command, input=program.encode(), capture_output=True)
        except OSError:
            return False
    return result.returncode == 0


def _advice(missing: list[Prerequisite], also: list[Prerequisite]) -> str:
    """`also` is what could not be looked for: it is installed too, to save a second failure."""
    names = " and ".join(prerequisite.name for prerequisite in missing)
    managers = [manager for manager in INSTALL_COMMANDS if shutil.which(manager)]
    sudo = "sudo " if os.geteuid() != 0 else ""
    lines = [f"inprof cannot be built without {names}. To install what it needs, run:", ""]
    for manager in managers or INSTALL_COMMANDS:
        packages = " ".join(prerequisite.packages[manager] for prerequisite in missing + also)
        lines.append(f"    {sudo}{INSTALL_COMMANDS[manager]} {packages}")
    return "\n".join([*lines, ""])
