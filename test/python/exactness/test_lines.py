"""Lines in functions of any size, and under CPython's JIT."""

import os
import shlex
import subprocess
import sysconfig

import pytest

from applicable import only_on_python
from paths import ROOT

IS_BUILT_WITH_A_JIT = "--enable-experimental-jit=yes" in sysconfig.get_config_var("CONFIG_ARGS")
HAS_JIT = IS_BUILT_WITH_A_JIT and not sysconfig.get_config_var("Py_GIL_DISABLED")
with_a_jit = only_on_python(HAS_JIT or os.environ.get("PYTHON_JIT") == "1")


@pytest.mark.once
def test_a_line_takes_few_reads_wherever_it_lies_in_a_huge_function(tmp_path):
    sources = [
        "test/python/native/check_lines.c",
        "ext/python/capture/code.c",
        "ext/python/capture/lines.c",
        "ext/python/layout.c",
        "ext/core/capture/name_cache.c",
    ]
    flags = (ROOT / "ext/core/cflags").read_text().split()
    flags += ["-O1", "-Iinclude", "-Iext/python", "-Iext/core", "-o", tmp_path / "check"]
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run([*compiler, *flags, *sources], cwd=ROOT, check=True)
    result = subprocess.run([tmp_path / "check"], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout
    most, whole_table = map(int, result.stdout.split())
    assert most < 300 < whole_table / 100


@pytest.mark.exact
def test_lines_far_into_a_huge_function_are_exact_whether_it_runs_or_waits(python):
    python("""
        import opcode, sys, threading, inprof
        from sampled import burn_until_sampled

        def huge(call):
            call()
            call()

        # Each instruction that is put before the function's own has a line to itself.
        code, count = huge.__code__, 300_000
        huge.__code__ = code.replace(
            co_code=bytes([opcode.opmap["NOP"], 0]) * count + code.co_code,
            co_linetable=bytes([0x80 | 11 << 3, 0, 0]) * count + code.co_linetable,
        )

        def seen(kind):
            return {
                (int(s.tags["line"]), f.line)
                for s in inprof.snapshot().samples() if s.tags.get("kind") == kind
                for f in s.stack if f.name == "__main__.huge"
            }

        def run():
            with inprof.tag(kind="run", line=sys._getframe(1).f_lineno):
                burn_until_sampled()

        def wait():
            line = sys._getframe(1).f_lineno
            while line not in dict(seen("wait")):
                with inprof.tag(kind="wait", line=line):
                    threading.Event().wait(0.01)

        expected = {(count + line, count + line) for line in (6, 7)}
        for mode, call in ("cpu", run), ("wall", wait):
            with inprof.run(rate=1000, mode=mode):
                huge(call)
                assert seen(call.__name__) == expected, seen(call.__name__)
    """)


@with_a_jit
@pytest.mark.exact
@pytest.mark.parametrize("native", [False, True])
def test_under_the_jit_a_line_is_true_or_unknown_and_its_function_is_right(python, native):
    python("under_jit.py", native, env={"PYTHON_JIT": "1"})
