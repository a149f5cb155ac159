"""Stripped, damaged and changing libraries. SECONDS_OF_TURMOIL=600 is a long run."""

import collections
import math
import os
import re
import shutil
import signal
import struct
import subprocess
import sys

import pytest

import inprof
from building import ALLOCATORS, build
from intervals import sample_until_decided, share

pytestmark = pytest.mark.once

SECONDS = float(os.environ.get("SECONDS_OF_TURMOIL", "3"))
PRELUDE = """
import _ctypes, ctypes, os, sys, threading, time, inprof
from sampled import burn_until_sampled
from support import burn, helpers

def until_sampled(count):
    wanted = inprof.stats()["samples"] + count
    while inprof.stats()["samples"] < wanted:
        yield

def spin(library, samples=60):
    for _ in until_sampled(samples):
        library.enter(1_000_000)

def spin_for(library, seconds):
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
        sample("spin(ctypes.CDLL('./libplugin.so'))")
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


@pytest.fixture
def take_turns(sample, tmp_path):
    """Loads two libraries in turn, and counts the samples that have a name of theirs, or none."""
    for name in "first", "other":
        build("plugin.c", tmp_path / f"lib{name}.so", f"-DNAME={name}")

    def run(rounds, work):
        shutil.rmtree(tmp_path / "profiles", ignore_errors=True)
        printed = sample(
            f"for turn, name in enumerate(['first', 'other'] * {rounds}):",
            "    library = ctypes.CDLL(f'./lib{name}.so')",
            "    print(ctypes.cast(library.enter, ctypes.c_void_p).value)",
            f"    with inprof.tag(library=name): {work}",
            "    _ctypes.dlclose(library._handle)",
        ).stdout
        assert len(set(printed.split())) <= 3
        counts = collections.Counter()
        for one in inprof.load(tmp_path / "profiles").samples():
            if one.tags:
                seen = {"first", "other"}.intersection(names(one.stack))
                assert seen <= {one.tags["library"]}
                assert one.stack[0].name == "__main__.<module>"
                counts[seen.pop() if seen else None] += 1
        return counts

    return run


def test_libraries_that_take_turns_at_one_address_never_get_each_others_names(take_turns):
    """A snapshot has the library seen before it goes. The other turns race with the sampler."""
    counts = take_turns(100, "spin(library, 2), turn % 25 or inprof.snapshot()")
    assert counts["first"] > 0 and counts["other"] > 0


@pytest.mark.statistics
@pytest.mark.parametrize(("seconds", "least_named"), [(0.05, 0.9), (0.002, 0.1)])
def test_libraries_that_take_turns_at_one_address_keep_their_names(
    take_turns, seconds, least_named
):
    def one_round():
        counts = take_turns(int(0.5 / seconds), f"spin_for(library, {seconds})")
        named = 1 - counts[None] / counts.total()
        return {"named": share(named, least_named, counts.total(), within=(0, math.inf))}

    sample_until_decided(one_round, max_rounds=10)


@pytest.fixture(scope="module")
def turmoil(tmp_path_factory):
    return build("turmoil.cpp", tmp_path_factory.mktemp("turmoil") / "libturmoil.so", "-g")


@pytest.mark.parametrize("seconds", [0.5, pytest.param(SECONDS, marks=pytest.mark.release)])
@pytest.mark.parametrize("allocator", ["", *ALLOCATORS])
def test_turmoil_in_the_loader_exceptions_and_malloc_harms_nothing(
    sample, tmp_path, turmoil, allocator, seconds
):
    shutil.copy(turmoil, tmp_path)
    for name in "first", "other":
        build("plugin.c", tmp_path / f"lib{name}.so", f"-DNAME={name}")
    call = f"turmoil({int(seconds * 1000)}, b'./libfirst.so', b'./libother.so')"
    program = f"for _ in until_sampled(1500): ctypes.CDLL('./libturmoil.so').{call}"
    assert sample(program, env={"LD_PRELOAD": allocator}, timeout=seconds + 120).stderr == ""
    profile = inprof.load(tmp_path / "profiles")
    report = profile.report(limit=0)
    print(profile.report(limit=3))
    for name in "storm::Thrower<std::runtime_error>::fail ", "dlopen":
        assert name in report
    assert allocator.partition(".")[0] in report if allocator else " malloc " in report
    assert sum(profile.stats["lost"].values()) < 0.01 * profile.stats["samples"]


def test_the_host_sees_neither_libunwinds_symbols_nor_its_pipe(python, tmp_path, turmoil):
    shutil.copy(turmoil, tmp_path)
    program = f"""{PRELUDE}
def state():
    with open("/proc/self/maps") as maps:
        text = maps.read()
    is_global = hasattr(ctypes.CDLL(None), "_Ux86_64_step")
    return "libunwind" in text, "libdw." in text, is_global, len(os.listdir("/proc/self/fd"))

before = state()
with inprof.run(): burn_until_sampled()
assert state() == before == (False, False, False, before[3])
inprof.start(native=True)
burn_until_sampled(300)
assert ctypes.CDLL("./libturmoil.so").throw_and_catch() == 42
deadline = time.monotonic() + 60
while state() != (True, False, False, before[3]):  # A look at /proc holds a file for a moment.
    assert time.monotonic() < deadline, state()
    burn_until_sampled()
"""
    python(program)


def test_native_threads_and_forked_children_have_their_stacks(sample, tmp_path):
    sample(
        "def is_unwound(one):",
        "    is_own = one.pid == os.getpid() and one.thread_name == 'native-worker'",
        "    return is_own and any(frame.name == 'run_job' for frame in one.stack[1:4])",
        "burn_until_sampled()",
        "if child := os.fork(): os.wait()",
        "while sum(map(is_unwound, inprof.snapshot().samples())) <= 50:",
        "    helpers.burn_on_native_thread(300_000, 0)",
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
        "def down(n): return sorted([0], key=lambda _: down(n - 1)) if n else spin(library)",
        "library = ctypes.CDLL('./libplugin.so')",
        "down(300)",
    )
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    deep = [stack for stack in stacks if "__main__.spin" in stack]
    assert all(stack.count("__main__.down") == 301 for stack in deep)
    assert all(stack.count("(unknown native frames)") == 1 for stack in deep)
    assert any(stack[-3:] == ["enter", "plugin", "grind"] for stack in deep)


def test_a_killed_process_keeps_its_samples(sample, tmp_path):
    """The span begins and ends just after a sample, so their weights must add up to it."""
    clock = sample(
        "burn_until_sampled()",
        "began = time.thread_time()",
        "with inprof.tag(span=1): burn_until_sampled(300)",
        "print(time.thread_time() - began, flush=True)",
        "os.kill(os.getpid(), 9)",
        status=-signal.SIGKILL,
    ).stdout
    samples = inprof.load(tmp_path / "profiles").filter({"span": 1}).samples()
    burning = [one.values for one in samples if "sampled.burn_until_sampled" in names(one.stack)]
    assert sum(values["samples"] for values in burning) >= 300
    assert sum(values["cpu"] for values in burning) / 1e9 == pytest.approx(float(clock), rel=0.1)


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
        "count_down = ctypes.CFUNCTYPE(None, ctypes.c_long)(address)",
        "for _ in until_sampled(100): count_down(2_000_000)",
        "inprof.stop(), os.unlink(path)",
    )
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    ends = collections.Counter((stack[0], stack[-1]) for stack in stacks)
    assert ends["__main__.<module>", "count down" if is_published else "(jit)"] > len(stacks) / 2


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it has machine code")
def test_a_jit_that_is_writing_to_its_code_has_its_callers(sample, tmp_path):
    build("small_jit.c", tmp_path / "libjit.so")
    sample("for _ in until_sampled(200): ctypes.CDLL('./libjit.so').enter_jit(500_000_000)")
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    ends = collections.Counter(" ".join(stack[-5:]) for stack in stacks if "grind" in stack)
    assert ends.keys() == {"enter_jit (jit) (jit) compile grind"}, ends


def test_the_command_passes_it_on_to_every_child(launch, tmp_path):
    build("plugin.c", tmp_path / "libplugin.so")
    child = [sys.executable, "-c", PRELUDE + "spin(ctypes.CDLL('./libplugin.so'))"]
    launch([sys.executable, "-m", "inprof", "run", "--native", "-o", "out.inprof", "env", *child])
    (tmp_path / "libplugin.so").unlink()  # A finished file has its names.
    assert " grind " in inprof.load(tmp_path / "out.inprof").report()


def test_a_coroutine_on_the_heap_is_not_taken_for_an_unlimited_stack(launch, tmp_path):
    build("plugin.c", tmp_path / "libplugin.so")
    program = PRELUDE + "inprof.start('profiles/', rate=1000, native=True)\n"
    program += (
        "for _ in until_sampled(50): ctypes.CDLL('./libplugin.so').enter_on_the_heap(100_000_000)"
    )
    launch(["sh", "-c", 'ulimit -s unlimited && exec "$@"', "sh", sys.executable, "-c", program])
    assert " grind " in inprof.load(tmp_path / "profiles").report()


def test_a_truncated_stack_has_no_native_frame_above_its_root(python, tmp_path):
    python(f"""{PRELUDE}
def down(n):
    return ctypes.CFUNCTYPE(None, ctypes.c_int)(down)(n - 1) if n else burn_until_sampled(50)
with inprof.run('profiles/', rate=1000, native=True, max_depth=16): down(20)
""")
    stacks = [names(one.stack) for one in inprof.load(tmp_path / "profiles").samples()]
    assert {stack[0] for stack in stacks if "(truncated)" in stack} == {"__main__.<module>"}
