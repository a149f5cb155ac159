"""Stripped, damaged and changing libraries. SECONDS_OF_TURMOIL=600 is a long run."""

import collections
import os
import re
import signal
import struct
import subprocess
import sys

import pytest

import inprof
from building import ALLOCATORS, build

pytestmark = pytest.mark.once

SECONDS = float(os.environ.get("SECONDS_OF_TURMOIL", "3"))
PRELUDE = """
import _ctypes, ctypes, os, sys, threading, time, inprof
from support import burn, helpers

def spin(library, seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        library.enter(500_000)
"""


@pytest.fixture
def sample(python, tmp_path):
    """Runs the lines under native sampling, and gives what they print."""

    def run(*lines, **options):
        start = "inprof.start('profiles/', rate=1000, native=True)"
        return python("\n".join([PRELUDE, start, *lines]), **options)

    return run


@pytest.fixture
def plugin(sample, tmp_path):
    """Builds a library, lets `prepare` change it, and samples it."""

    def run(*flags, prepare=""):
        library = build("plugin.c", tmp_path / "libplugin.so", *flags)
        subprocess.run(prepare, shell=True, cwd=tmp_path, check=True)
        sample("spin(ctypes.CDLL('./libplugin.so'), 0.2)")
        return library

    return run


def native_part(directory):
    """The commonest stack, from the library's first frame on."""
    stacks = collections.Counter(s.stack for s in inprof.load(directory / "profiles").samples())
    ((stack, _),) = stacks.most_common(1)
    assert [frame.name for frame in stack[:2]] == ["__main__.<module>", "__main__.spin"]
    return [frame for frame in stack if re.search("plugin|grind", frame.file)]


def names(frames):
    return [re.sub("0x[0-9a-f]+", "0x", frame.name) for frame in frames]


def test_a_stripped_library_shows_offsets_and_pprof_gets_its_mapping(plugin, tmp_path):
    library = plugin(prepare="cp libplugin.so whole && strip libplugin.so")
    symbols = subprocess.check_output(["nm", tmp_path / "whole"], text=True)
    offsets = {name: int(at, 16) for at, name in re.findall(r"(\w+) t (\w+)", symbols)}
    expected = ["enter", *(f"libplugin.so+{offsets[name]:#x}" for name in ("plugin", "grind"))]
    assert [frame.name for frame in native_part(tmp_path)] == expected

    inprof.load(tmp_path / "profiles").save(tmp_path / "out.inprof")
    inprof.load(tmp_path / "out.inprof").save(tmp_path / "out.pb.gz")
    command = ["go", "tool", "pprof", "-raw", tmp_path / "out.pb.gz"]
    raw = subprocess.run(command, capture_output=True, text=True, check=True)
    notes = subprocess.check_output(["readelf", "-n", library], text=True)
    (build_id,) = re.findall(r"Build ID: (\w+)", notes)
    (start,) = re.findall(rf"\d+: (0x\w+)/\S+ {library} {build_id}", raw.stdout)
    assert re.search(rf"{int(start, 16) + offsets['grind']:#x} M=\d+ libplugin.so\+", raw.stdout)
    assert raw.stderr == ""


def test_a_separate_debug_file_gives_lines_and_inlined_calls(plugin, tmp_path):
    split = "mkdir .debug && objcopy --only-keep-debug libplugin.so .debug/x && strip libplugin.so"
    plugin("-g", prepare=f"{split} && objcopy --add-gnu-debuglink=.debug/x libplugin.so")
    frames = native_part(tmp_path)
    assert names(frames) == ["enter", "plugin", "grind", "stir"]
    with open(frames[2].file) as source:
        assert source.readlines()[frames[2].line - 1].strip() == "stir(turns);"


def overwrite_section(library, name):
    listing = subprocess.check_output(["readelf", "-SW", library], text=True)
    ((offset, size),) = re.findall(rf" {name} +\w+ +\w+ (\w+) (\w+)", listing)
    with open(library, "r+b") as file:
        file.seek(int(offset, 16))
        file.write(struct.pack("B", 0xF1) * int(size, 16))


UNNAMED = ["libplugin.so+0x"] * 3


@pytest.mark.parametrize(
    ("harm", "warning", "expected"),
    [
        (lambda path: os.truncate(path, 9000), "damaged or cut short", UNNAMED),
        (lambda path: path.write_text("no library"), "damaged or cut short", UNNAMED),
        (lambda path: path.unlink(), "cannot be read here", UNNAMED),
        (lambda path: build("plugin.c", path, "-DNAME=other"), "not the file that ran", UNNAMED),
        (lambda path: overwrite_section(path, ".symtab"), "damaged table of symbols", None),
        (
            lambda path: overwrite_section(path, ".debug_info"),
            "damaged debug information",
            ["enter", "plugin", "grind"],
        ),
        (lambda path: overwrite_section(path, ".debug_line"), "damaged debug information", None),
    ],
)
def test_a_harmed_library_gives_a_warning_and_no_wrong_name(
    plugin, tmp_path, harm, warning, expected
):
    harm(plugin("-g"))
    with pytest.warns(RuntimeWarning, match=f"libplugin.so .*{warning}"):
        found = names(native_part(tmp_path))
    assert (
        found == expected
        if expected
        else set(found) <= {*UNNAMED, "enter", "plugin", "grind", "stir"}
    )


@pytest.mark.parametrize(("seconds", "least_named"), [(0.05, 0.9), (0.002, 0.1)])
def test_libraries_that_take_turns_at_one_address_keep_their_names(
    sample, tmp_path, seconds, least_named
):
    for name in "first", "other":
        build("plugin.c", tmp_path / f"lib{name}.so", f"-DNAME={name}")
    printed = sample(
        f"for name in ['first', 'other'] * {int(0.5 / seconds)}:",
        "    library = ctypes.CDLL(f'./lib{name}.so')",
        "    print(ctypes.cast(library.enter, ctypes.c_void_p).value)",
        f"    with inprof.tag(library=name): spin(library, {seconds})",
        "    _ctypes.dlclose(library._handle)",
    ).stdout
    assert len(set(printed.split())) <= 3
    counts = collections.Counter()
    for one in inprof.load(tmp_path / "profiles").samples():
        if one.tags:
            seen = {"first", "other"}.intersection(names(one.stack))
            assert seen <= {one.tags["library"]}
            assert one.stack[0].name == "__main__.<module>"
            counts[bool(seen)] += 1
    print(counts)
    assert counts[True] > least_named * counts.total()


@pytest.mark.parametrize("allocator", ["", *ALLOCATORS])
def test_turmoil_in_the_loader_exceptions_and_malloc_harms_nothing(sample, tmp_path, allocator):
    build("turmoil.cpp", tmp_path / "libturmoil.so", "-g")
    for name in "first", "other":
        build("plugin.c", tmp_path / f"lib{name}.so", f"-DNAME={name}")
    call = f"turmoil({int(SECONDS * 1000)}, b'./libfirst.so', b'./libother.so')"
    program, env = f"ctypes.CDLL('./libturmoil.so').{call}", {"LD_PRELOAD": allocator}
    assert sample(program, env=env, timeout=SECONDS + 60).stderr == ""
    profile = inprof.load(tmp_path / "profiles")
    report = profile.report(limit=0)
    print(profile.report(limit=3))
    for name in "storm::Thrower<std::runtime_error>::fail ", "dlopen":
        assert name in report
    assert allocator.partition(".")[0] in report if allocator else " malloc " in report
    assert sum(profile.stats["lost"].values()) < 0.01 * profile.stats["samples"]


def test_the_host_sees_neither_libunwinds_symbols_nor_its_pipe(python, tmp_path):
    build("turmoil.cpp", tmp_path / "libturmoil.so")
    program = f"""{PRELUDE}
def state():
    with open("/proc/self/maps") as maps:
        text = maps.read()
    is_global = hasattr(ctypes.CDLL(None), "_Ux86_64_step")
    return "libunwind" in text, "libdw." in text, is_global, len(os.listdir("/proc/self/fd"))

before = state()
with inprof.run(): burn(0.05)
assert state() == before == (False, False, False, before[3])
inprof.start(native=True)
burn(0.3)
assert ctypes.CDLL("./libturmoil.so").throw_and_catch() == 42
assert state() == (True, False, False, before[3]), state()
"""
    python(program)


def test_native_threads_and_forked_children_have_their_stacks(sample, tmp_path):
    sample(
        "burn(0.05)",
        "if child := os.fork(): os.wait()",
        "helpers.burn_on_native_thread(600_000, 0)",
    )
    pids = collections.Counter(
        one.pid
        for one in inprof.load(tmp_path / "profiles").samples()
        if one.thread_name == "native-worker" and "run_job" in names(one.stack[1:4])
    )
    assert len(pids) == 2
    assert min(pids.values()) > 50


def test_a_native_thread_that_is_found_before_it_names_itself_gets_its_name(sample, tmp_path):
    sample(
        "threading.Thread(target=helpers.burn_on_late_native_thread, args=[1_000_000]).start()",
        "burn(0.3)",
    )
    profile = inprof.load(tmp_path / "profiles").filter(tags={"thread_name": "native-worker"})
    assert profile.stats["cpu"] > 0.3


def test_a_stack_too_deep_to_copy_keeps_the_interpreters_frames(sample, tmp_path):
    build("plugin.c", tmp_path / "libplugin.so")
    sample(
        "sys.setrecursionlimit(5000)",
        "def down(n): return sorted([0], key=lambda _: down(n - 1)) if n else spin(library, 0.2)",
        "library = ctypes.CDLL('./libplugin.so')",
        "down(300)",
    )
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    deep = [stack for stack in stacks if "__main__.spin" in stack]
    assert all(stack.count("__main__.down") == 301 for stack in deep)
    assert all(stack.count("(unknown native frames)") == 1 for stack in deep)
    assert any(stack[-3:] == ["enter", "plugin", "grind"] for stack in deep)


def test_a_killed_process_keeps_its_samples(sample, tmp_path):
    sample("burn(0.3)", "os.kill(os.getpid(), 9)", status=-signal.SIGKILL)
    samples = inprof.load(tmp_path / "profiles").samples()
    cpu = sum(one.values["cpu"] for one in samples if "support.burn" in names(one.stack))
    assert cpu / 1e9 == pytest.approx(0.3, rel=0.1)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it has machine code")
@pytest.mark.parametrize("is_published", [False, True])
def test_a_jits_code_has_the_name_that_it_publishes(sample, tmp_path, is_published):
    sample(
        "import mmap",
        "page = mmap.mmap(-1, 4096, prot=7)",
        "page.write(bytes.fromhex('48ffcf 75fb c3'))  # counts its argument down",
        "address = ctypes.addressof(ctypes.c_char.from_buffer(page))",
        "path = f'/tmp/perf-{os.getpid()}.map'",
        "with open(path, 'w') as out:",
        f"    out.write(f'{{address:x}} 6 count down\\n' * {is_published})",
        "for _ in range(200): ctypes.CFUNCTYPE(None, ctypes.c_long)(address)(2_000_000)",
        "inprof.stop(), os.unlink(path)",
    )
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    ends = collections.Counter((stack[0], stack[-1]) for stack in stacks)
    assert ends["__main__.<module>", "count down" if is_published else "(jit)"] > len(stacks) / 2


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it has machine code")
def test_a_jit_that_is_writing_to_its_code_has_its_callers(sample, tmp_path):
    build("small_jit.c", tmp_path / "libjit.so")
    sample("ctypes.CDLL('./libjit.so').enter_jit(1_000_000_000)")
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    ends = collections.Counter(" ".join(stack[-5:]) for stack in stacks if "grind" in stack)
    assert ends.keys() == {"enter_jit (jit) (jit) compile grind"}, ends


def test_the_command_passes_it_on_to_every_child(launch, tmp_path):
    build("plugin.c", tmp_path / "libplugin.so")
    child = [sys.executable, "-c", PRELUDE + "spin(ctypes.CDLL('./libplugin.so'), 0.2)"]
    launch([sys.executable, "-m", "inprof", "run", "--native", "-o", "out.inprof", "env", *child])
    (tmp_path / "libplugin.so").unlink()  # A finished file has its names.
    assert " grind " in inprof.load(tmp_path / "out.inprof").report()


def test_a_coroutine_on_the_heap_is_not_taken_for_an_unlimited_stack(launch, tmp_path):
    build("plugin.c", tmp_path / "libplugin.so")
    program = PRELUDE + "inprof.start('profiles/', rate=1000, native=True)\n"
    program += "ctypes.CDLL('./libplugin.so').enter_on_the_heap(100_000_000)"
    launch(["sh", "-c", 'ulimit -s unlimited && exec "$@"', "sh", sys.executable, "-c", program])
    assert " grind " in inprof.load(tmp_path / "profiles").report()


def test_a_truncated_stack_has_no_native_frame_above_its_root(python, tmp_path):
    python(f"""{PRELUDE}
def down(n): return ctypes.CFUNCTYPE(None, ctypes.c_int)(down)(n - 1) if n else burn(0.2)
with inprof.run('profiles/', rate=1000, native=True, max_depth=16): down(20)
""")
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    assert {stack[0] for stack in stacks if "(truncated)" in stack} == {"__main__.<module>"}
