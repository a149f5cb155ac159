"""What a user gets from pip: a complete sdist, and plain words when something is missing."""

import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest

import inprof
from paths import ROOT, SUPPORT

pytestmark = pytest.mark.once

# It runs a command without the libraries that python:slim lacks.
SLIM = SUPPORT / "without_libraries", "libmsgpack* libcurl* libunwind* libdw* libelf*"
INSTALL_COMMAND = r"(apt-get install|dnf install|apk add) .*"


def run(*command, cwd, succeeds=True, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command,
        cwd=cwd,
        env=inherited | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def build_wheel(source, directory, **options):
    """Builds with the setuptools of this environment, so that no network is needed."""
    pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-index"]
    return run(*pip, "--no-cache-dir", source, cwd=directory, **options)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sdist")
    # The list of files in an old egg-info would hide a gap in MANIFEST.in.
    config = directory / "setup.cfg"
    config.write_text(f"[egg_info]\negg_base={directory}\n")
    build = f"from setuptools import build_meta; build_meta.build_sdist({str(directory)!r})"
    run(sys.executable, "-c", build, cwd=ROOT, DIST_EXTRA_CONFIG=str(config))
    return next(directory.glob("inprof-*.tar.gz"))


@pytest.fixture(scope="module")
def venv(sdist, tmp_path_factory):
    directory = tmp_path_factory.mktemp("venv")
    build_wheel(sdist, directory)
    run(sys.executable, "-m", "venv", "--without-pip", directory, cwd=directory)
    pip = [sys.executable, "-m", "pip", "--python", directory / "bin/python"]
    run(*pip, "install", "--no-index", *directory.glob("*.whl"), cwd=directory)
    return directory


def test_the_sdist_holds_every_source(sdist):
    with tarfile.open(sdist) as archive:
        shipped = {name.partition("/")[2] for name in archive.getnames()}
    sources = {
        str(path.relative_to(ROOT))
        for top in ("ext", "include", "lib/python/inprof")
        for path in (ROOT / top).rglob("*")
        if path.is_file() and path.suffix not in (".pyc", ".so")
    }
    assert sources - shipped == set()


def test_the_installed_package_and_command_work_outside_the_checkout(venv, tmp_path):
    program = """
import inprof

def spin():
    while inprof.stats()["samples"] < 10:
        sum(range(99999))

inprof.start(output="spin.inprof")
spin()
inprof.stop()
print(inprof.__file__)
"""
    assert str(venv) in run(*SLIM, venv / "bin/python", "-c", program, cwd=tmp_path)
    assert "spin" in run(*SLIM, venv / "bin/inprof", "report", "spin.inprof", cwd=tmp_path)


def test_every_binary_needs_the_c_library_and_zlib_alone(venv):
    files = [path for path in venv.rglob("*") if path.is_file() and not path.is_symlink()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert len({path.name for path in binaries}) == 5
    listing = run("readelf", "--dynamic", "--dyn-syms", "--wide", *binaries, cwd=venv)
    needed = set(re.findall(r"NEEDED.*\[lib(.*?)\.so", listing))
    assert needed - {"m", "dl", "pthread", "rt"} == {"c", "z"}
    assert "msgpack" not in listing


def test_the_command_is_an_executable_that_needs_no_python(venv):
    command = venv / "bin/inprof"
    assert command.read_bytes().startswith(b"\x7fELF")
    assert "libpython" not in run("ldd", command, cwd=venv)


def test_the_package_ships_its_types(venv):
    (package,) = venv.glob("lib/python*/site-packages/inprof")
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()


def test_the_extension_exports_its_entry_point_alone(venv):
    (extension,) = venv.glob("lib/python*/site-packages/inprof/_native*.so")
    symbols = run("nm", "--dynamic", "--defined-only", extension, cwd=venv).splitlines()
    assert [line.split()[-1] for line in symbols] == ["PyInit__native"]


@pytest.mark.parametrize(
    ("headers", "names", "packages"),
    [
        (["msgpack.h"], "msgpack-c", r"\S*msgpack\S*-dev"),
        (["Python.h", "zlib.h"], "Python's headers and zlib", r"python3\S*-dev\S* zlib\S*-dev"),
    ],
)
def test_missing_libraries_are_named_with_their_install_command(
    sdist, tmp_path, headers, names, packages
):
    for header in headers:
        (tmp_path / header).write_text("#error hidden by the test\n")
    output = build_wheel(sdist, tmp_path, succeeds=False, CPPFLAGS=f"-I{tmp_path}")
    assert f"cannot be built without {names}." in output
    assert re.search(INSTALL_COMMAND + packages, output), output


def test_a_missing_compiler_is_named_with_its_install_command(sdist, tmp_path):
    output = build_wheel(sdist, tmp_path, succeeds=False, CC=str(tmp_path / "no-such-compiler"))
    assert "cannot be built without a C compiler." in output
    assert re.search(INSTALL_COMMAND + "gcc", output), output


# It does not see the inprof that is installed for these tests.
BARE_PYTHON = sys.executable, "-S"
STATS = "import inprof, json; print(json.dumps(inprof.stats()))"
ELSEWHERE = """
import asyncio, json, os, platform, signal, sys
platform.machine()
del os.register_at_fork, os.environb, os.fork, signal.SIGPIPE
sys.platform = "win32"
import inprof, inprof.asgi, inprof.gunicorn, inprof.wsgi

@inprof.tag({"a": 1}, b=2)
def app(environ, start_response):
    with inprof.tag(c=3):
        inprof.tag(d=4).open().close()
        yield inprof.current_tags()

assert list(inprof.wsgi.Middleware(app)({"REQUEST_METHOD": "GET"}, None)) == [{}]
assert (inprof.running(), inprof.stop()) == (False, None)
try:
    inprof.start()
except inprof.Error as error:
    print(json.dumps([str(error), inprof.__version__, inprof.stats()]))
"""


def unpack_wheel(directory):
    """Returns the environment in which this interpreter imports the wheel's package."""
    (wheel,) = directory.glob("*-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory / "site")
    (entry_points,) = directory.glob("site/*.dist-info/entry_points.txt")
    assert "inprof = inprof.__main__:main" in entry_points.read_text()
    return {"cwd": directory, "PYTHONPATH": str(directory / "site")}


def refusal_of_start(installed):
    """Checks that tags and the middleware are harmless, and returns what `start` raises."""
    refusal, *rest = json.loads(run(*BARE_PYTHON, "-c", ELSEWHERE, **installed))
    assert rest == [inprof.__version__, json.loads(run(sys.executable, "-c", STATS, cwd=ROOT))]
    return refusal


def test_elsewhere_it_installs_without_a_compiler_and_start_says_why_not(sdist, tmp_path):
    build_wheel(sdist, tmp_path, WITHOUT_SAMPLER="1", CC="false")
    installed = unpack_wheel(tmp_path)
    refusal = refusal_of_start(installed)
    assert re.search("samples CPython on Linux.*win32.*tags do nothing.*a C compiler", refusal)
    help_text = run(*BARE_PYTHON, "-m", "inprof", "--help", succeeds=False, **installed)
    assert "without its sampler" in help_text


@pytest.fixture(scope="module")
def reader(sdist, tmp_path_factory):
    """The package that macOS gets, beside its objects and the released recordings."""
    directory = tmp_path_factory.mktemp("reader")
    run("tar", "xf", sdist, "--strip-components=1", cwd=directory)
    build_wheel(directory, directory, WITHOUT_SAMPLER="1")
    for archive in ROOT.glob("test/shared/formats/released/version-1*.tar.gz"):
        run("tar", "xf", archive, cwd=directory)
    return unpack_wheel(directory)


# It prints all that the library and the command make of the released recordings.
EVERY_VIEW = """
import hashlib, inprof, pathlib, sys
from inprof import _native

def command(*words):
    sys.stdout.flush()
    assert _native.command(b"inprof", *map(str.encode, words)) == 0

for name in "v1", "wall", "alloc", "import.inprof":  # The first has a live file.
    profile = inprof.load(name)
    print(profile.stats, list(profile.samples())[::20], profile.filter(depth=2).report(tree=True))
    print(profile.annotate(), profile.diff(profile))
    command("report", name, "--json")
    command("annotate", name)
    command("diff", name, name)
    for suffix in "inprof", "pprof", "folded", "html", "svg", "speedscope.json":
        command("export", name, "-o", f"out.{suffix}")
        print(hashlib.sha256(pathlib.Path(f"out.{suffix}").read_bytes()).hexdigest())
try:
    inprof.load("missing")
except inprof.Error as error:
    print(error)
"""


def test_without_the_sampler_every_view_is_what_it_is_with_it(reader):
    views = run(*BARE_PYTHON, "-c", EVERY_VIEW, **reader)
    assert "Cart#total" in views
    assert views == run(sys.executable, "-c", EVERY_VIEW, cwd=reader["cwd"])


def test_without_the_sampler_what_needs_it_says_so(reader):
    assert re.search("tags do nothing, and it can only read profiles", refusal_of_start(reader))
    command = *BARE_PYTHON, "-m", "inprof"
    refusal = run(*command, "run", "--rate", "9", "true", succeeds=False, **reader)
    assert "`inprof run` needs the sampler" in refusal
    assert "native frames have no names here" in run(*command, "report", "native.inprof", **reader)


# POSIX lacks these. macOS has them, or else ext/core/platform/darwin/gnu.h supplies them.
BEYOND_POSIX = {"getgrouplist", "ioctl", "memmem", "memrchr", "qsort_r", "strcasestr", "strsep"}
BEYOND_POSIX |= {"timegm"}
POSIX_HEADERS = """assert ctype dirent errno fcntl fnmatch iconv inttypes math poll pthread pwd
    signal stdio stdlib string strings sys/mman sys/resource sys/stat time unistd zlib"""


def test_the_portable_folders_call_nothing_that_only_linux_has(reader):
    directory = reader["cwd"]
    objects = list(directory.glob("build/objects/*/ext/core/**/*.o"))
    portable = [path for path in objects if path.parent.name != "linux"]
    assert len(portable) > 100

    def symbols(*arguments):
        return set(run("nm", "--format=just-symbols", *arguments, cwd=directory).split())

    includes = "".join(f"#include <{name}.h>\n" for name in POSIX_HEADERS.split())
    (directory / "posix.c").write_text(includes)
    declarations = run("cc", "-std=c11", "-D_XOPEN_SOURCE=700", "-E", "posix.c", cwd=directory)
    posix = set(re.findall(r"\w+", declarations))
    needed = symbols("--undefined-only", *portable) - symbols("--defined-only", *objects)
    # The compiler and the C library's macros bring in names that begin with an underscore.
    assert {name for name in needed if not name.startswith("_")} - posix - BEYOND_POSIX == set()
