"""Builds the extension and the `inprof` executable. The metadata is in pyproject.toml."""

import os
import platform
import re
import sys
from pathlib import Path

from setuptools import Command, Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent / "script"))

from native_build import folders, prerequisites, toolchain
from native_build.prerequisites import LIBRARY_FLAGS

COMMAND_SOURCE = "ext/command/main.c"
# They lie beside the extension, which finds them there.
PRELOAD, FROZEN, UPLOADER = COMPANIONS = [
    f"build/companions/{name}"
    for name in ("libinprof-preload.so", "libinprof-frozen.so", "inprof-uploader")
]
HAS_SAMPLER = (
    sys.platform == "linux"
    and sys.implementation.name == "cpython"
    and platform.machine() in ("x86_64", "aarch64")
    and sys.maxsize > 2**32
    and os.environ.get("WITHOUT_SAMPLER") != "1"
)
# Without the sampler, the extension only reads profiles. If even that cannot be built, the package
# still installs, so that code with tags in it runs.
OBSTACLE = None if HAS_SAMPLER else prerequisites.obstacle_to_reading()
LOADED_LATER = "libcurl.so.4", "libdw.so.1", f"libunwind-{platform.machine()}.so.8"
HOOK = {"pyinstaller40": ["hook-dirs = inprof._pyinstaller:hook_directories"]}
SHIMS = sorted(
    str(path.relative_to("lib/boot"))
    for path in Path("lib/boot").rglob("*")
    if path.suffix in (".py", ".rb")
)


def find(*directories: str) -> list[str]:
    return folders.sources(*directories, sampler=HAS_SAMPLER)


def version() -> str:
    header = Path("include/inprof/common.h").read_text(encoding="utf-8")
    return re.findall(r'#define INPROF_VERSION "(.+)"', header)[0]


def build_companions() -> None:
    small = "-Wl,--gc-sections,-S"
    frozen = "ext/preload/frozen.c"
    stub = toolchain.compile_all([path for path in find("ext/preload") if path != frozen])
    toolchain.link(stub, Path(PRELOAD), ["-shared", small, "-ldl"])
    sources = [frozen, "ext/python/layout.c"]
    sources += find("ext/core", "ext/python/capture", "ext/python/vm")
    toolchain.link(toolchain.compile_all(sources), Path(FROZEN), ["-shared", small, *LIBRARY_FLAGS])
    sources = ["ext/command/uploader.c", *find("ext/core")]
    toolchain.link(toolchain.compile_all(sources), Path(UPLOADER), [small, *LIBRARY_FLAGS])


def build_needs() -> list[str]:
    """auditwheel bundles only what is linked, so an empty library is linked to each of these."""
    needs = {name: f"build/companions/needs-{name}" for name in LOADED_LATER}
    for name, path in needs.items():
        toolchain.link([], Path(path), ["-shared", "-Wl,--no-as-needed", f"-l:{name}"])
    return list(needs.values())


class BuildExtension(build_ext):
    def build_extension(self, ext: Extension) -> None:
        output = Path(self.get_ext_fullpath(ext.name))
        objects = toolchain.compile_all(ext.sources)
        toolchain.link(objects, output, [*toolchain.EXTENSION_FLAGS, *LIBRARY_FLAGS])


class BuildExtensionWithSampler(BuildExtension):
    def run(self) -> None:
        prerequisites.require_for_sampler()
        super().run()
        build_companions()
        needs = build_needs() if os.environ.get("BUNDLE_LIBRARIES") == "1" else []
        for companion in COMPANIONS + needs:
            self.copy_file(companion, str(Path(self.get_ext_fullpath("inprof._native")).parent))


class BuildStandIn(build_py):
    def run(self) -> None:
        super().run()
        stand_in = Path("lib/python/inprof/_unsupported.py").read_text(encoding="utf-8")
        stand_in = stand_in.replace("@VERSION@", version()).replace("@ADVICE@", str(OBSTACLE))
        package = Path("lib/python" if self.editable_mode else self.build_lib, "inprof")
        (package / "_native.py").write_text(stand_in, encoding="utf-8")


class BuildPackageWithShims(build_py):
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
        prerequisites.require_for_sampler()
        objects = toolchain.compile_all([COMMAND_SOURCE, *find("ext/core")])
        toolchain.link(objects, Path(self.build_dir, "inprof"), LIBRARY_FLAGS)


class PlatformBound(Distribution):
    """Or a wheel without the extension would install on Linux too."""

    def has_ext_modules(self) -> bool:
        return True


EXTENSION = Extension(
    "inprof._native",
    sources=find("ext/core", "ext/python"),
    depends=sorted(
        str(path)
        for top in ("include", "ext/core", "ext/python")
        for path in Path(top).rglob("*.h")
    ),
)
SCRIPT_AND_HOOK = {"console_scripts": ["inprof = inprof.__main__:main"], **HOOK}

if HAS_SAMPLER:
    setup(
        version=version(),
        ext_modules=[EXTENSION],
        scripts=[COMMAND_SOURCE],
        entry_points=HOOK,
        # The executable cannot tell where the package is, so it has a copy of its own.
        data_files=[
            ("share/inprof", COMPANIONS),
            *((f"share/inprof/boot/{Path(shim).parent}", [f"lib/boot/{shim}"]) for shim in SHIMS),
        ],
        cmdclass={
            "build_ext": BuildExtensionWithSampler,
            "build_py": BuildPackageWithShims,
            "build_scripts": BuildExecutable,
        },
    )
elif not OBSTACLE:
    setup(
        version=version(),
        ext_modules=[EXTENSION],
        cmdclass={"build_ext": BuildExtension},
        entry_points=SCRIPT_AND_HOOK,
    )
else:
    setup(
        version=version(),
        distclass=PlatformBound,
        cmdclass={"build_py": BuildStandIn},
        entry_points=SCRIPT_AND_HOOK,
    )
