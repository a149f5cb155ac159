"""What a user gets from pip: a complete sdist, and plain words when something is missing."""

import json
import os
import re
import subprocess
import sys
import tarfile

import pytest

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


def test_elsewhere_it_installs_without_a_compiler_and_start_says_why_not(sdist, tmp_path):
    build_wheel(sdist, tmp_path, WITHOUT_SAMPLER="1", CC="false")
    (wheel,) = tmp_path.glob("*-linux_*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path, cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "bin/python"]
    run(*pip, "install", "--no-index", wheel, cwd=tmp_path)
    refusal, *rest = json.loads(run("bin/python", "-c", ELSEWHERE, cwd=tmp_path))
    assert re.search("samples CPython on Linux.*win32.*tags do nothing", refusal)
    real = "import inprof, json; print(json.dumps([inprof.__version__, inprof.stats()]))"
    assert rest == json.loads(run(sys.executable, "-c", real, cwd=tmp_path))
    assert "without its sampler" in run("bin/inprof", "--help", cwd=tmp_path, succeeds=False)
