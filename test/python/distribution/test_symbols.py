"""What the handler may call, and what the libraries may export."""

import os
import re
import subprocess

import pytest

import inprof._native
from paths import ROOT

# Each is async-signal-safe by POSIX, or else for the reason given.
SAFE = {
    "clock_gettime",
    "fcntl",
    "getpid",
    "memchr",
    "memcmp",
    "memcpy",
    "memmove",
    "memset",
    "pthread_self",
    "pthread_sigmask",
    "raise",
    "sigaction",
    "sigaddset",
    "sigemptyset",
    "siglongjmp",
    "strlen",
    "syscall",  # enters the kernel and sets errno, no more
    "pthread_getcpuclockid",  # works on one field of the caller's handle, in glibc and musl
    "pthread_getspecific",  # neither locks nor allocates, in glibc and musl
    "sigsetjmp",  # only stores registers, since it is not asked to save the mask
    "__sigsetjmp",
    "__errno_location",  # the C library's thread-locals are static
    "__stack_chk_fail",
    "_GLOBAL_OFFSET_TABLE_",
}

# Ruby promises signal safety for the postponed jobs alone. None of the others locks or allocates,
# under the condition given.
SAFE_IN_RUBY = {
    "rb_postponed_job_register_one",
    "rb_postponed_job_trigger",
    "rb_during_gc",
    "rb_thread_current",
    "ruby_native_thread_p",
    "ruby_thread_has_gvl_p",
    "rb_fiber_current",  # once the thread has its root fiber
    "rb_profile_frames",  # under the fault guard
    "rb_profile_frame_absolute_path",  # of a frame that has a path
    "rb_profile_frame_first_lineno",
    "rb_profile_frame_label",
    "rb_profile_frame_method_name",
    "rb_profile_frame_path",
    "rb_debug_rstring_null_ptr",  # RSTRING_PTR names it, for a case that no label or path is in
}

# Those that script/build has made.
RUBIES = [
    pytest.param(path, id=f"ruby-{path.parents[1].name}", marks=pytest.mark.once)
    for path in sorted(ROOT.glob("build/ruby/*/bin/ruby"))
]

# An alternate stack may have 8 KiB, of which the kernel's signal frame takes over 3.
MOST_STACK = 2048


def run(*command, cwd=ROOT, env=()):
    result = subprocess.run(
        command, cwd=cwd, env=os.environ | dict(env), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def symbols(*arguments):
    return set(run("nm", "--format=just-symbols", *arguments).split())


def exports(library):
    return symbols("--dynamic", "--defined-only", library) - {"_init", "_fini"}


def compile_capture(directory, part, *include_flags):
    flags = (ROOT / "ext/core/cflags").read_text().split()
    flags += ["-O2", "-DNDEBUG", "-U_FORTIFY_SOURCE", "-fcallgraph-info=su"]
    flags += ["-Iinclude", "-Iext/core", f"-Iext/{part}", *include_flags]
    if os.uname().machine == "aarch64":
        flags.append("-mno-outline-atomics")
    sources = sorted(ROOT.glob(f"ext/{part}/**/capture/*.c"))
    objects = [directory / f"{i}-{source.stem}.o" for i, source in enumerate(sources)]
    # A compiler's cache would not give back the call graph.
    for source, target in zip(sources, objects, strict=True):
        run("gcc", *flags, "-c", source, "-o", target, env={"CCACHE_DISABLE": "1"})
    return objects


@pytest.fixture(scope="module")
def core_objects(tmp_path_factory):
    return compile_capture(tmp_path_factory.mktemp("core"), "core")


@pytest.fixture(scope="module", params=[pytest.param(None, id="python"), *RUBIES])
def ruby(request):
    return request.param


@pytest.fixture(scope="module")
def capture_objects(ruby, core_objects, tmp_path_factory):
    if ruby:
        query = 'puts RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")'
        part, headers = "ruby", run(ruby, "-e", query).splitlines()
    else:
        part, headers = "python", []  # Its capture/ needs none, so the version makes no difference.
    flags = [f"-isystem{directory}" for directory in headers]
    return core_objects + compile_capture(tmp_path_factory.mktemp(part), part, *flags)


@pytest.mark.once
def test_the_handler_calls_only_what_is_async_signal_safe(ruby, capture_objects):
    defined = symbols("--defined-only", "--extern-only", *capture_objects)
    assert "inp_handle_signal" in defined
    safe = SAFE | SAFE_IN_RUBY if ruby else SAFE
    assert symbols("--undefined-only", *capture_objects) - defined - safe == set()


@pytest.mark.once
def test_the_handler_needs_little_stack(capture_objects):
    graph = "".join(path.with_suffix(".ci").read_text() for path in capture_objects)
    frames = re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes \(([^)]+)\)', graph)
    calls = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph)
    assert [name for name, _, kind in frames if kind == "dynamic"] == []
    sizes = {name: int(size) for name, size, _ in frames}
    sources = "".join(path.read_text() for path in ROOT.glob("ext/*/capture/*.c"))
    guarded = re.findall(r"inprof_capture_guarded\(\w+, (\w+)\)", sources)
    calls += [("inprof_capture_guarded", name) for name in sizes if name.split(":")[-1] in guarded]

    def deepest(function, callers=()):
        assert function not in callers, "recursion has no bound"
        callees = {callee for caller, callee in calls if caller == function}
        below = (deepest(callee, (*callers, function)) for callee in callees)
        return sizes.get(function, 0) + max(below, default=0)

    # The runtime's `capture` is called through a pointer, so any function could be it.
    runtime = max(deepest(name) for name in sizes if name != "inp_handle_signal")
    assert sizes["inp_handle_signal"] > 0
    assert deepest("inp_handle_signal") + runtime <= MOST_STACK


def test_the_extension_exports_its_entry_point_alone(ruby):
    if ruby:
        library = run(ruby, "-e", 'puts $LOAD_PATH.resolve_feature_path("inprof/native").last')
        assert exports(library.strip()) == {"Init_native"}
    else:
        assert exports(inprof._native.__file__) == {"PyInit__native"}


def declared():
    headers = "".join(path.read_text() for path in ROOT.glob("include/**/*.h"))
    return set(re.findall(r"^INPROF_API [^(;]*?(\w+)\(", headers, re.MULTILINE))


@pytest.mark.once
def test_the_core_defines_what_the_headers_declare_and_marks_nothing_else_for_export():
    defined = symbols("--defined-only", inprof._native.__file__)
    assert "inprof_start" in declared() and declared() - defined == set()
    marked = re.compile(r"INPROF_API|visibility\W+(?!hidden)\w")
    files = ROOT.glob("ext/core/**/*.[ch]")
    assert [path for path in files if marked.search(path.read_text())] == []


@pytest.mark.once
@pytest.mark.release
def test_the_library_exports_what_the_headers_declare(tmp_path):
    run("make", "-j2", f"BUILD={tmp_path}", "CFLAGS=", tmp_path / "libinprof.so")
    assert exports(tmp_path / "libinprof.so") == declared()


@pytest.mark.once
def test_the_core_includes_no_interpreter():
    interpreter = re.compile(r'#\s*include\s*[<"][^>"]*(python|ruby)(?!_names\.h)', re.IGNORECASE)
    files = [*ROOT.glob("ext/core/**/*.[ch]"), *ROOT.glob("include/**/*.h")]
    assert [path for path in files if interpreter.search(path.read_text())] == []


@pytest.mark.once
def test_the_c_example_shows_its_two_jobs(tmp_path):
    """It links to the core that script/test builds for the C tests, under the same lock."""
    (ROOT / "build/locks").mkdir(parents=True, exist_ok=True)
    example = "build/tests/examples/embed"
    flags = f"CPPFLAGS={os.environ.get('CPPFLAGS', '')} -DINPROF_API="
    run("flock", "build/locks/compiler", "make", "BUILD=build/tests", flags, example)
    report = run(ROOT / example, "embed.pb.gz", cwd=tmp_path)
    assert re.findall(r"\b(?:large|small)\b", report)[:2] == ["large", "small"]
    assert [path.name for path in tmp_path.iterdir()] == ["embed.pb.gz"]
