"""Builds the extension and the `inprof` executable. The metadata is in pyproject.toml."""

import re
import sys
from pathlib import Path

from setuptools import Command, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent / "script"))

from native_build import prerequisites, toolchain

COMMAND_SOURCE = "ext/command/main.c"
PRELOADED = ["build/preloaded/libinprof-preload.so", "build/preloaded/libinprof-frozen.so"]
SHIMS = "python/sitecustomize.py", "ruby/rbconfig/sizeof.rb"


def find(pattern: str, *directories: str) -> list[str]:
    return sorted(str(path) for top in directories for path in Path(top).rglob(pattern))


def version() -> str:
    header = Path("include/inprof/common.h").read_text(encoding="utf-8")
    return re.findall(r'#define INPROF_VERSION "(.+)"', header)[0]


def build_preloaded(libraries: list[str]) -> None:
    small = ["-shared", "-Wl,--gc-sections,-S"]
    stub = toolchain.compile_all(["ext/preload/preload.c"])
    toolchain.link(stub, Path(PRELOADED[0]), [*small, "-ldl"])
    sources = ["ext/preload/frozen.c", "ext/python/layout.c"]
    sources += find("*.c", "ext/core", "ext/python/capture", "ext/python/vm")
    toolchain.link(toolchain.compile_all(sources), Path(PRELOADED[1]), [*small, *libraries])


class BuildExtension(build_ext):
    def build_extension(self, ext: Extension) -> None:
        libraries = prerequisites.library_flags()
        objects = toolchain.compile_all(ext.sources)
        toolchain.link(objects, Path(self.get_ext_fullpath(ext.name)), ["-shared", *libraries])
        build_preloaded(libraries)

    def run(self) -> None:
        super().run()
        for library in PRELOADED:
            self.copy_file(library, str(Path(self.get_ext_fullpath("inprof._native")).parent))


class BuildPackage(build_py):
    def run(self) -> None:
        super().run()
        self.copy_file("lib/python/inprof.pth", str(Path(self.build_lib, "inprof.pth")))
        for shim in SHIMS:
            target = Path(self.build_lib, "inprof/_boot", shim)
            target.parent.mkdir(parents=True, exist_ok=True)
            self.copy_file(f"lib/boot/{shim}", str(target))


class BuildExecutable(Command):
    """Stands in for build_scripts, since a wheel installs whatever that leaves into bin/."""

    def initialize_options(self) -> None:
        self.build_dir: str | None = None
        self.executable: str | None = None
        self.force: bool | None = None

    def finalize_options(self) -> None:
        self.set_undefined_options("build", ("build_scripts", "build_dir"))

    def get_source_files(self) -> list[str]:
        return [COMMAND_SOURCE]

    def run(self) -> None:
        libraries = prerequisites.library_flags()
        objects = toolchain.compile_all([COMMAND_SOURCE, *find("*.c", "ext/core")])
        toolchain.link(objects, Path(self.build_dir, "inprof"), libraries)


setup(
    version=version(),
    ext_modules=[
        Extension(
            "inprof._native",
            sources=find("*.c", "ext/core", "ext/python"),
            depends=find("*.h", "include", "ext/core", "ext/python"),
        )
    ],
    scripts=[COMMAND_SOURCE],
    # The executable cannot tell where the package is, so it has a copy of its own.
    data_files=[
        ("share/inprof", PRELOADED),
        *((f"share/inprof/boot/{Path(shim).parent}", [f"lib/boot/{shim}"]) for shim in SHIMS),
    ],
    cmdclass={
        "build_ext": BuildExtension,
        "build_py": BuildPackage,
        "build_scripts": BuildExecutable,
    },
)
