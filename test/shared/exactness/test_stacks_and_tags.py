"""Stacks, names and tags are those of one instant. SAMPLES=1000000 makes a long run of these."""

import collections
import os
import platform
import re
import sysconfig

import pytest

from applicable import has_jit, has_modern_jit, is_before_3_3, only_where, release_where
from chunks import read_chunks
from intervals import assert_share

SAMPLES = int(os.environ.get("SAMPLES", "10000"))
STEPS = 100_000
TIMEOUT = 120 + SAMPLES / 500
HAS_GIL = not sysconfig.get_config_var("Py_GIL_DISABLED")

# The cases of each language. With a kind of task comes how many of them the workload runs.
CASES = {
    "python": {
        "how": ["faulthandler"],
        # gevent does not support free threading, and only there is a slot's switch different.
        "tasks": ["threads-4", "asyncio-12", "uvloop-12", "greenlet-4", *["gevent-12"] * HAS_GIL],
        "stepped_tasks": [
            "asyncio",
            "greenlet",
            pytest.param("slots", marks=[pytest.mark.release] * HAS_GIL),
        ],
    },
    "ruby": {
        "how": ["hostile", "late_jit"],
        "tasks": ["fibers-12", "reused-12"],
        "stepped_tasks": ["fibers"],
    },
}

pytestmark = pytest.mark.exact


def can_step(ruby, **_):
    """It needs the x86 trap flag. Under a JIT before 3.3 samples are held for a job, and each of
    that job's steps would queue another."""
    return platform.machine() == "x86_64" and not (is_before_3_3(ruby) and has_jit(ruby))


def pytest_generate_tests(metafunc):
    for name, cases in CASES["ruby" if metafunc.config.getoption("--ruby") else "python"].items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, cases)


def short(node):
    return node.name.rpartition(".")[2].rpartition("#")[2]


class Graph:
    """The call graph of deep_stacks. A place in it is its depth and the last of its frames."""

    OUTSIDE = (-1, None)
    ROOTS = (
        "<module>",
        "_before_exit",
        "_shutdown",
        "<main>",
        "block in <main>",
        "before_exit",
    )

    def __init__(self, directory):
        (source,) = directory.glob("graph.*")
        self.file = source.name
        self.lines = ["", *source.read_text().split("\n")]

    def is_transparent(self, node):
        """The collector has a frame, and so have Ruby's C methods and its built-in ones."""
        if node.name == "(garbage collection)":
            return True
        return self.file == "graph.rb" and (not node.file or node.file.startswith("<internal:"))

    def step(self, place, node, nodes):
        """The place that `node` leads to, or None if no such call exists."""
        depth, last = place
        caller = nodes[node.caller]
        if not node.file.endswith(self.file):
            if depth == -1:
                return place if caller or short(node) in self.ROOTS or not node.file else None
            return place if self.is_transparent(node) else None
        if depth == -1:
            above = []
            while caller:
                above, caller = [*above, short(caller)], nodes[caller.caller]
            is_root = above[:1] == ["wander"] and above.count("main") == 1
            return (0, node) if is_root and short(node) == "at_0_plain" else None
        way = self.lines[last.line].rpartition("# ")[2]
        if node.name == last.name and way.startswith("block"):  # Ruby's has its method's name
            return (depth, node)
        return (depth + 1, node) if short(node) == f"at_{depth + 1}_{way}" else None


def stacks_of_the_workload(nodes):
    """Not those of the hooks that run before and after it, with no frame in between."""
    files = tuple(name + suffix for name in ("deep_stacks", "graph") for suffix in (".py", ".rb"))
    stacks = set()
    for stack, node in enumerate(nodes[1:], start=1):
        if node.caller in stacks or node.file.endswith(files):
            stacks.add(stack)
    return stacks


def check_graph(directory):
    """Counts the samples that are whole, broken and lost, and those at each depth and way."""
    graph = Graph(directory)
    counts, leaves, examples = collections.Counter(), collections.Counter(), []
    for chunk in read_chunks(directory / "profiles"):
        nodes, places = chunk.nodes(), [Graph.OUTSIDE]
        for node in nodes[1:]:
            above = places[node.caller]
            places.append(above and graph.step(above, node, nodes))
            if above and (not places[-1] or node.name == "(C method)"):
                examples.append((above, nodes[node.caller], node))
        for (stack, _), count in chunk.samples().items():
            counts["whole" if places[stack] else "broken"] += count
            if places[stack] and places[stack] != Graph.OUTSIDE:
                depth, last = places[stack]
                leaves[depth, last.name.rpartition("_")[2]] += count
        counts["lost"] += chunk.lost()
        counts.update(chunk.empty_samples_of_interpreter_threads(stacks_of_the_workload(nodes)))
    print(dict(counts))
    assert not examples, examples[:5]
    assert counts["amid"] == 0, "only the start and the exit run no code of the interpreter's"
    assert counts["ends"] <= 20, "which have few samples"
    return counts, leaves


def check_deep_stacks(workload, directory, how):
    samples = max(SAMPLES, 15_000)
    workload("deep_stacks", samples, how, timeout=TIMEOUT)
    counts, leaves = check_graph(directory)
    depths = collections.Counter(depth for depth, _ in leaves.elements())
    print("the fewest at a depth:", min(depths[depth] for depth in range(50, 150)))
    assert counts["whole"] >= samples
    assert_share(counts["lost"] / counts["whole"], 0, counts["whole"], bias=0.002)
    assert depths.keys() >= set(range(50, 150))


@only_where(lambda ruby, how: how != "late_jit" or not (is_before_3_3(ruby) or has_jit(ruby)))
@release_where(lambda ruby, how: how == "late_jit" and not ruby.startswith("ruby 3.4."))
def test_deep_changing_stacks_are_whole(workload, tmp_path, how):
    """The storm waits for the drain thread, and leaves the start and the exit a sample a second."""
    check_deep_stacks(workload, tmp_path, how)


@pytest.mark.release
@pytest.mark.statistics
def test_the_rings_keep_up_with_deep_stacks_under_a_real_timer(workload, tmp_path):
    check_deep_stacks(workload, tmp_path, "timer")


@only_where(can_step)
def test_stacks_are_whole_after_every_instruction(workload, tmp_path):
    workload("deep_stacks", STEPS, "step")
    counts, leaves = check_graph(tmp_path)
    ways = re.findall(r"def at_1_(\w+)", "\n".join(Graph(tmp_path).lines))
    assert counts["whole"] >= STEPS
    assert {depth for depth, _ in leaves} == set(range(6))
    assert {way for _, way in leaves} == set(ways)


def check_tags(directory, kind):
    counts, keys, examples = collections.Counter(), set(), []
    for chunk in read_chunks(directory / "profiles"):
        nodes, inside = chunk.nodes(), [{}]
        for node in nodes[1:]:
            match = re.fullmatch(r"(block|spin)_(\d+[ab])", short(node))
            inside.append(inside[node.caller] | dict([match.groups()] if match else []))
        for (stack, tags), count in chunk.samples().items():
            key = chunk.tags[tags].get("key")
            block, spin = inside[stack].get("block"), inside[stack].get("spin")
            # An event loop enters a task's context a moment before it resumes the task. In Ruby, a
            # sample whose fiber left before its stack could be read has a marker and nothing else.
            is_between_tasks = block is None and (
                kind in ("asyncio", "uvloop")
                or (stack and not nodes[stack].caller and nodes[stack].name.startswith("("))
            )
            is_right = key == spin if spin else key in (block, None) or is_between_tasks
            counts["spin" if spin and is_right else "other" if is_right else "wrong"] += count
            keys.add(spin)
            examples += [] if is_right else [(key, inside[stack], nodes[stack])]
        counts["lost"] += chunk.lost()
    print(dict(counts))
    assert counts["wrong"] == 0, examples[:5]
    return counts, keys - {None}


@release_where(lambda ruby, tasks: tasks == "reused-12" and has_modern_jit(ruby))
def test_tags_switched_every_20_microseconds_are_never_wrong(workload, tmp_path, tasks):
    kind, owners = tasks.split("-")
    workload("switching_tags", SAMPLES, kind, timeout=TIMEOUT)
    counts, keys = check_tags(tmp_path, kind)
    assert counts["spin"] > SAMPLES / 3
    assert len(keys) == 2 * int(owners)


@only_where(can_step)
def test_tags_are_right_after_every_instruction(workload, tmp_path, stepped_tasks):
    """Three rounds take a fiber once through its block, and four take each of four tasks."""
    workload("switching_tags", 3 if stepped_tasks == "fibers" else 4, stepped_tasks, "step")
    _, keys = check_tags(tmp_path, stepped_tasks)
    assert len(keys) >= 4


def test_code_that_dies_at_once_keeps_its_own_name(workload, tmp_path):
    printed = workload("short_lived_code", SAMPLES, timeout=TIMEOUT).stdout
    functions, addresses = map(int, printed.split())
    assert functions - addresses >= 100, "the test needs addresses to be used again"
    checked = 0
    for chunk in read_chunks(tmp_path / "profiles"):
        nodes, innermost = chunk.nodes(), [None]
        for node in nodes[1:]:
            is_short_lived = re.fullmatch(r"f\d+", short(node))
            innermost.append(node if is_short_lived else innermost[node.caller])
        for (stack, tags), count in chunk.samples().items():
            if frame := innermost[stack]:
                number = int(chunk.tags[tags]["number"])
                assert frame.name in (f"m{number}.f{number}", f"M{number}#f{number}")
                assert frame.file in (f"{number}.py", f"{number}.rb")
                assert frame.line - number % 7 in (1, 2, 3) or frame.line == 0
                checked += count
    print({"functions": functions, "addresses": addresses, "checked": checked})
    assert checked > SAMPLES / 3
