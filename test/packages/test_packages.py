"""What script/package has built does the main job, outside the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from receiver import Receiver

CHECKOUT = Path(__file__).resolve().parents[2]
DIST = CHECKOUT / "build/dist"
WHEELS = sorted(DIST.glob("*.whl"))
CLEAN = {"PATH": "/usr/bin:/bin"}

PROGRAM = """
import ctypes, inprof, sys
libc, text = ctypes.CDLL(None), b"a" * 99999

def spin():
    while inprof.stats()["samples"] < 200:
        for _ in range(100):
            libc.strverscmp(text, text + b"b")

with inprof.run(rate=1000, native=True, server=sys.argv[1], service="shop") as profile:
    with inprof.tag(route="/cart"):
        spin()
print(profile.report(by="route"))
"""


def run(*command, cwd, env=CLEAN):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def install(source, directory, python=sys.executable):
    run(python, "-m", "venv", "venv", cwd=directory)
    pip = ["venv/bin/python", "-m", "pip", "install", "--no-cache-dir"]
    run(*pip, source, cwd=directory, env=os.environ | {"CFLAGS": "-O0 -g0", "PYTHONPATH": ""})


def do_the_main_job(directory):
    """Gives the libraries that were loaded for it."""
    env = CLEAN | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(directory / "loader")}
    (directory / "program.py").write_text(PROGRAM)
    with Receiver().listen() as server:
        report = run("venv/bin/python", "program.py", server.url, cwd=directory, env=env)
        assert "/cart" in report and "warning" not in report and "/cart" in server.totals("route")
        flags = "--native", "-r1000", "-oall/", "--server", server.url, "--service=b", "--"
        run(
            "venv/bin/inprof",
            "run",
            *flags,
            "venv/bin/python",
            "program.py",
            server.url,
            cwd=directory,
            env=env,
        )
        report = run(
            "venv/bin/inprof", "report", "all", "--tag=route=/cart", cwd=directory, env=env
        )
        assert "__main__.spin" in report and "strverscmp" in report and "warning" not in report
        pushed = run(
            "venv/bin/inprof",
            "push",
            "all",
            "--server",
            server.url,
            "--service=a",
            cwd=directory,
            env=env,
        )
        assert "pushed 1 window" in pushed
    text = "".join(file.read_text() for file in directory.glob("loader.*"))
    return set(re.findall(r"calling init: (\S+)", text))


@pytest.mark.parametrize("wheel", WHEELS or [None], ids=lambda wheel: wheel.name)
def test_a_wheel_needs_no_system_package(wheel, tmp_path):
    minor, flavour = re.search(r"-cp3(\d+)(t?)-manylinux", wheel.name).groups()
    install(wheel, tmp_path, CHECKOUT / f"build/conda/python-3.{minor}{flavour}/bin/python")
    loaded = do_the_main_job(tmp_path)
    for name in ("libcurl", "libdw", "libunwind"):
        paths = [path for path in loaded if Path(path).name.startswith(name)]
        assert paths and all("inprof.libs" in path for path in paths), loaded
    outside = {
        Path(path).name.partition(".so")[0]
        for path in loaded
        if path.startswith(("/usr/lib", "/lib"))
    }
    allowed = "ld-linux-x86-64 ld-linux-aarch64 libc libm libdl libpthread librt libutil"
    allowed += " libresolv libz libgcc_s libstdc++"
    assert outside <= set(allowed.split())  # All are in the manylinux policy.
    shown = run(CHECKOUT / "build/tools/package/bin/auditwheel", "show", wheel, cwd=tmp_path)
    tag = re.search(
        r'consistent with the following platform tag: "manylinux_2_(\d+)', " ".join(shown.split())
    )
    assert int(tag[1]) <= 28
    with zipfile.ZipFile(wheel) as archive:
        notices = {Path(name).stem for name in archive.namelist() if "/licenses/" in name}
    assert notices >= {
        "LICENSE",
        "libcurl",
        "elfutils",
        "libunwind",
        "msgpack-c",
        "openssl",
        "zlib",
    }


@pytest.mark.release
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_an_install_from_source(source, tmp_path):
    install(f"git+file://{CHECKOUT}" if source == "git" else next(DIST.glob("*.tar.gz")), tmp_path)
    do_the_main_job(tmp_path)


def test_the_gem(tmp_path):
    # With the compiler and the flags of script/test, ccache has all the objects already.
    shared = {k: v for k, v in os.environ.items() if re.fullmatch("CC|CCACHE_.*|WERROR", k)}
    env = CLEAN | shared | {"GEM_HOME": str(tmp_path)}
    run("gem", "install", "--local", "--no-document", *DIST.glob("*.gem"), cwd=tmp_path, env=env)
    program = """
        require "inprof"
        Inprof.start("a.inprof", server: ARGV[0], service: "a")
        Inprof.tag(route: "/cart") { 99_999.times.sum while Inprof.stats[:samples] < 10 }
    """
    with Receiver().listen() as server:
        run("ruby", "-e", program, server.url, cwd=tmp_path, env=env)
        assert "/cart" in server.totals("route")
    assert "/cart" in run(
        "bin/inprof", "report", "a.inprof", "--by", "route", cwd=tmp_path, env=env
    )
