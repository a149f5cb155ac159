"""Numba's functions have their names, and their lines at no cost to the code."""

import collections
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import inprof
from intervals import effective_count, sample_until_decided, share, weights_of

HERE = Path(__file__).parent
KERNELS = HERE / "kernels.py"
RUN = [sys.executable, "-m", "inprof", "run", "--native", "-r", "1000", "-o", "profiles/"]
# What LLVM inlines depends on the processor that it compiles for.
PROCESSORS = [
    pytest.param({}, id="host"),
    pytest.param({"NUMBA_CPU_NAME": "generic"}, id="generic", marks=pytest.mark.release),
]


def marks(samples, function):
    """The time under each line of the function, by the word in that line's comment."""
    lines, seconds = KERNELS.read_text().splitlines(), collections.Counter()
    for sample in samples:
        frames = [f for f in sample.stack if f.name == f"__main__.{function}" and f.line]
        if frames:
            assert frames[-1].file == str(KERNELS)
            mark = [*lines[frames[-1].line - 1].split("# "), ""][1].strip()
            seconds[mark] += sample.values["cpu"] / 1e9
    return seconds


@pytest.mark.statistics
def test_lines_have_their_shares_on_two_threads(launch, tmp_path):
    def one_round():
        shutil.rmtree(tmp_path / "profiles", ignore_errors=True)
        launch([sys.executable, KERNELS, "first", 10_000])
        tagged = inprof.load(tmp_path / "profiles").filter({"part": "kernel"})
        seconds = marks(tagged.samples(), "kernel")
        count = effective_count(weights_of(tagged.samples()))
        return {
            mark: share(seconds[mark] / tagged.stats["cpu"], expected, count, within=0.02)
            for mark, expected in {"ten": 0.1, "thirty": 0.3, "sixty": 0.6}.items()
        }

    sample_until_decided(one_round, max_rounds=10)


# By default, the test of shares starts first, and that of inlined bodies is under `inprof run`.
@pytest.mark.parametrize(
    "when", ["imported", *(pytest.param(w, marks=pytest.mark.release) for w in ("first", "never"))]
)
def test_each_line_is_seen_on_two_threads_and_in_parallel(launch, tmp_path, when):
    launch([*RUN * (when == "never"), sys.executable, KERNELS, when, 1000])
    profile = inprof.load(tmp_path / "profiles")
    tagged = profile.filter({"part": "kernel"})
    assert tagged.stats["threads"] == 2
    seconds = marks(tagged.samples(), "kernel")
    assert 0 < seconds["ten"] < seconds["thirty"] < seconds["sixty"]
    assert marks(tagged.samples(), "step")["helper"] > 0.7 * tagged.stats["cpu"]
    assert "x = step(x)  # sixty" in tagged.annotate()

    in_parallel = [s for s in profile.samples() if marks([s], "spread")["parallel"]]
    assert len({sample.thread_id for sample in in_parallel}) >= min(2, len(os.sched_getaffinity(0)))
    tagged.save(tmp_path / "page.html")
    assert "# sixty" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("env", PROCESSORS)
def test_a_body_that_is_inlined_into_numbas_loop_keeps_its_lines(launch, tmp_path, env):
    program = HERE / "loops.py"
    launch([*RUN, sys.executable, program], env=env)
    lines = program.read_text().splitlines()
    stacks = [sample.stack for sample in inprof.load(tmp_path / "profiles").samples()]
    whole = [stack[-3:] for stack in stacks if stack[-1].name == "__main__.settle"]
    bare = [stack for stack in stacks if stack[-1].name.endswith("(wrapper)")]
    bodies = collections.Counter(body.name.removeprefix("__main__.") for _, body, _ in whole)
    assert bodies.keys() == {"prange", "eager", "lazy", "threaded", "general"}
    assert min(bodies.values()) > 10 * max(1, len(bare))
    for wrapper, body, _ in whole:
        assert wrapper.name.endswith(" (wrapper)") and (wrapper.file, wrapper.line) == ("", 0)
        assert lines[body.line - 1].endswith("# body")


def test_what_was_compiled_before_has_names_and_says_how_to_get_lines(launch, tmp_path):
    launch([sys.executable, KERNELS, "compiled", 3000])
    tagged = inprof.load(tmp_path / "profiles").filter({"part": "kernel"})
    stacks = collections.Counter(tuple(frame.name for frame in s.stack) for s in tagged.samples())
    whole = [
        n for s, n in stacks.items() if s[-2:] == ("__main__.kernel (wrapper)", "__main__.kernel")
    ]
    assert sum(whole) > 0.99 * stacks.total()
    assert not any("(unknown native frames)" in stack for stack, n in stacks.items() if n > 5)
    assert "Start inprof before the first call" in tagged.annotate()


def instructions(printed):
    return re.findall(r"^\t([a-z]\w*)", printed, re.MULTILINE)


@pytest.mark.parametrize("cpu", PROCESSORS)
def test_every_kind_of_function_compiles_to_the_same_code(launch, cpu):
    # Object mode's code depends on the order of a set.
    env = cpu | {"NUMBA_DUMP_ASSEMBLY": "1", "PYTHONHASHSEED": "0"}
    plain = launch([sys.executable, HERE / "kinds.py"], env=env)
    sampled = launch([*RUN, sys.executable, HERE / "kinds.py"], env=env)
    assert "__ufunc__" in plain.stdout and "__gufunc__" in plain.stdout
    assert "\t.loc\t" in sampled.stdout
    assert len(instructions(plain.stdout)) > 1000
    assert instructions(sampled.stdout) == instructions(plain.stdout)
    assert sampled.stdout.split("\nResults:")[1] == plain.stdout.split("\nResults:")[1]
    assert [line for line in sampled.stderr.splitlines() if not line.startswith("inprof: ")] == []


def test_the_users_cache_is_neither_used_nor_changed(launch, tmp_path):
    (tmp_path / "cached.py").write_text(
        "import numba\n@numba.njit(cache=True)\ndef work(n):\n    x = 0.0\n"
        "    for _ in range(n): x = x / 1.5 + 1\n    return x\n"
        "work(50_000_000)\nprint(len(work.stats.cache_hits))\n"
    )

    def hits(*prefix):
        return int(launch([*prefix, sys.executable, "cached.py"]).stdout)

    def cache():
        return {path: path.read_bytes() for path in tmp_path.glob("__pycache__/*.nb?")}

    assert hits() == 0
    theirs = cache()
    assert hits(*RUN) == 0
    assert hits() == 1
    assert "cached.py:5" in inprof.load(tmp_path / "profiles").report(lines=True)
    assert cache() == theirs != {}
