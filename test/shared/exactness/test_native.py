"""Native frames lie in their true places between the interpreter's."""

import collections
import functools
import re
import subprocess
import sysconfig

import pytest

import inprof
from applicable import has_jit, has_modern_jit, is_before_3_3, release_where, ruby_alone
from building import EXTENSIONS, build

pytestmark = pytest.mark.exact

CHAINS = {
    "python": "outer chain_call relay inner chain_spin grind stir",
    "ruby": "outer call chain_call relay outer inner spin chain_spin grind stir",
}


@pytest.fixture(scope="session")
def extension_for(tmp_path_factory):
    @functools.cache
    def compiled(language, program):
        headers = [sysconfig.get_path("include")]
        if language == "ruby":
            query = 'puts RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")'
            headers = subprocess.check_output([program, "-e", query], text=True).split()
        flags = [f"-I{directory}" for directory in headers]
        output = tmp_path_factory.mktemp("chain") / "chain.so"
        return build(f"chain_{language}.c", output, "-g", *flags)

    return compiled


@pytest.fixture(autouse=True)
def _extension(extension_for, interpreter, tmp_path):
    (tmp_path / "chain.so").symlink_to(extension_for(interpreter.language, interpreter.command[0]))


def chains(profile):
    """Counts the stacks from `outer` on, less what the C library or a JIT does at their leaf."""
    counts = collections.Counter()
    for stack, count in collections.Counter(s.stack for s in profile.samples()).items():
        names = [re.split("[.#]", frame.name)[-1] for frame in stack]
        if "outer" in names or "grind" in names:
            ours = [i for i, f in enumerate(stack) if "chain" in (f.name + f.file).lower()]
            last = max([*ours, names.index("grind") + 1 if "grind" in names else 0])
            first = names.index("outer") if "outer" in names else 0
            assert "(unknown native frames)" not in names[:first]
            counts[" ".join(names[first : last + 1])] += count
    return counts


def is_in_order(chain, interpreter):
    allowed = [CHAINS[interpreter.language]]
    if is_before_3_3(interpreter.description) and has_jit(interpreter.description):
        allowed.append("outer call outer inner spin")  # a sample that is held has no native frames
    return any(whole.startswith(chain) for whole in allowed)


def test_every_frame_is_there_in_order(workload, interpreter, tmp_path):
    workload("native_chain", 8000, 20_000_000)  # The next test is about calls and returns.
    profile = inprof.load(tmp_path / "profiles")
    counts, whole = chains(profile), CHAINS[interpreter.language]
    in_order = sum(count for chain, count in counts.items() if is_in_order(chain, interpreter))
    print(f"{in_order} of {counts.total()} in order, {counts[whole]} at the leaf")
    assert in_order >= 0.999 * counts.total(), counts
    assert counts[whole] > 0.97 * counts.total() > 400, counts

    leaf = next(s.stack[-1] for s in profile.samples() if s.stack[-1].name == "stir")
    lines = (EXTENSIONS / "grind.h").read_text().splitlines()
    assert leaf.file == str(EXTENSIONS / "grind.h")
    assert "i++" in lines[leaf.line - 1] or "the inlined line" in lines[leaf.line - 1]


def test_quick_calls_and_returns_put_no_frame_out_of_place(workload, interpreter, tmp_path):
    workload("native_chain", 6000, 10)
    counts = chains(inprof.load(tmp_path / "profiles"))
    out_of_order = {c: n for c, n in counts.items() if not is_in_order(c, interpreter)}
    print(f"{sum(out_of_order.values())} of {counts.total()} out of order: {out_of_order}")
    assert len(counts) > 4
    assert sum(out_of_order.values()) <= 0.001 * counts.total()


@ruby_alone  # test_native_code.py has Python's.
@release_where(has_modern_jit)
@pytest.mark.parametrize("depth", [100, 300])  # With 300, a sample has no room for all C methods.
def test_an_extension_that_unwinding_does_not_reach_is_marked(workload, tmp_path, depth):
    room = {f"RUBY_FIBER_{stack}_STACK_SIZE": str(4 << 20) for stack in ("VM", "MACHINE")}
    workload("deep_native_chain", depth, env=room)
    deep = [chain for chain in chains(inprof.load(tmp_path / "profiles")) if "grind" in chain]
    assert {chain.count("(unknown native frames)") for chain in deep} == {2 if depth == 100 else 1}
    if depth == 100:
        assert all(chain.startswith("outer call (unknown native frames) " * 2) for chain in deep)
