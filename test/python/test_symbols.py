"""What the handler may call, and what the libraries may export."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

import inprof._native

ROOT = Path(__file__).parents[2]

# Each is async-signal-safe by POSIX, or else for the reason given.
SAFE = {
    "clock_gettime",
    "fcntl",
    "memchr",
    "memcmp",
    "memcpy",
    "memmove",
    "memset",
    "pthread_self",
    "strlen",
    "syscall",  # enters the kernel and sets errno, no more
    "pthread_getspecific",  # neither locks nor allocates, in glibc and musl
    "__errno_location",  # the C library's thread-locals are static
    "__stack_chk_fail",
    "_GLOBAL_OFFSET_TABLE_",
}

# An alternate stack may have 8 KiB, of which the kernel's signal frame takes over 3.
MOST_STACK = 2048


def run(*command, cwd=ROOT):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def symbols(*arguments):
    return set(run("nm", "--format=just-symbols", *arguments).split())


def exports(library):
    return symbols("--dynamic", "--defined-only", library) - {"_init", "_fini"}


@pytest.fixture(scope="module")
def capture_objects(tmp_path_factory):
    directory = tmp_path_factory.mktemp("capture")
    flags = (ROOT / "ext/core/cflags").read_text().split()
    flags += ["-O2", "-DNDEBUG", "-U_FORTIFY_SOURCE", "-fcallgraph-info=su"]
    flags += ["-Iinclude", "-Iext/core", "-Iext/python", "-isystem", sysconfig.get_path("include")]
    if os.uname().machine == "aarch64":
        flags.append("-mno-outline-atomics")
    sources = sorted(ROOT.glob("ext/**/capture/*.c"))
    objects = [directory / f"{i}-{source.stem}.o" for i, source in enumerate(sources)]
    for source, target in zip(sources, objects, strict=True):
        run("gcc", *flags, "-c", source, "-o", target)
    return objects


@pytest.fixture(scope="module")
def c_build(tmp_path_factory):
    build = tmp_path_factory.mktemp("c")
    run(
        "make", "-j2", f"BUILD={build}", "CFLAGS=", build / "libinprof.so", build / "examples/embed"
    )
    return build


def test_the_handler_calls_only_what_is_async_signal_safe(capture_objects):
    defined = symbols("--defined-only", "--extern-only", *capture_objects)
    assert "inp_handle_signal" in defined
    assert symbols("--undefined-only", *capture_objects) - defined - SAFE == set()


def test_the_handler_needs_little_stack(capture_objects):
    graph = "".join(path.with_suffix(".ci").read_text() for path in capture_objects)
    frames = re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes \(([^)]+)\)', graph)
    calls = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph)
    assert [name for name, _, kind in frames if kind == "dynamic"] == []
    sizes = {name: int(size) for name, size, _ in frames}

    def deepest(function, callers=()):
        assert function not in callers, "recursion has no bound"
        callees = {callee for caller, callee in calls if caller == function}
        below = (deepest(callee, (*callers, function)) for callee in callees)
        return sizes.get(function, 0) + max(below, default=0)

    # The runtime's `capture` is called through a pointer, so any function could be it.
    runtime = max(deepest(name) for name in sizes if name != "inp_handle_signal")
    assert sizes["inp_handle_signal"] > 0
    assert deepest("inp_handle_signal") + runtime <= MOST_STACK


def test_the_extension_exports_its_entry_point_alone():
    assert exports(inprof._native.__file__) == {"PyInit__native"}


@pytest.mark.once
def test_the_library_exports_what_the_headers_declare(c_build):
    headers = "".join(path.read_text() for path in ROOT.glob("include/**/*.h"))
    declared = set(re.findall(r"^INPROF_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
    assert exports(c_build / "libinprof.so") == declared


@pytest.mark.once
def test_the_core_includes_no_interpreter():
    interpreter = re.compile(r'#\s*include\s*[<"][^>"]*(python|ruby)', re.IGNORECASE)
    files = [*ROOT.glob("ext/core/**/*.[ch]"), *ROOT.glob("include/**/*.h")]
    assert [path for path in files if interpreter.search(path.read_text())] == []


@pytest.mark.once
def test_the_c_example_shows_its_two_jobs(c_build, tmp_path):
    report = run(c_build / "examples/embed", "embed.pb.gz", cwd=tmp_path)
    assert re.findall(r"\b(?:large|small)\b", report)[:2] == ["large", "small"]
    assert [path.name for path in tmp_path.iterdir()] == ["embed.pb.gz"]
