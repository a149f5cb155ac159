"""Stacks, names and tags are those of one instant. SAMPLES=1000000 makes a long run of these."""

import collections
import os
import platform
import re
import subprocess

import pytest

from chunks import read_chunks

SAMPLES = int(os.environ.get("SAMPLES", "10000"))
STEPS = 100_000
TIMEOUT = 120 + SAMPLES / 500

# The cases of each language. With a kind of task comes how many of them the workload runs.
CASES = {
    "python": {
        "how": ["timer", "faulthandler"],
        "tasks": ["threads-4", "asyncio-12", "uvloop-12", "greenlet-4", "gevent-12"],
        "stepped_tasks": ["asyncio", "greenlet", "slots"],
    },
    "ruby": {
        "how": ["hostile", "late_jit"],
        "tasks": ["fibers-12", "reused-12"],
        "stepped_tasks": ["fibers"],
    },
}

pytestmark = pytest.mark.exact


@pytest.fixture
def stepping(interpreter):
    if platform.machine() != "x86_64":
        pytest.skip("it needs the x86 trap flag")
    if re.match(r"ruby 3\.[12]\..*JIT", interpreter.description):
        pytest.skip("samples are held for a job there, and each of its steps would queue another")


def can_enable_jit(interpreter):
    probe = [*interpreter.command, "-e", "print RubyVM::YJIT.enable"]
    return subprocess.run(probe, capture_output=True).stdout == b"true"


def pytest_generate_tests(metafunc):
    for name, cases in CASES["ruby" if metafunc.config.getoption("--ruby") else "python"].items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, cases)


def short(node):
    return re.split("[.#]", node.name)[-1]


class Graph:
    """The call graph of deep_stacks. A place in it is its depth and the last of its frames."""

    OUTSIDE = (-1, None)
    ROOTS = (
        "<module>",
        "_before_exit",
        "_shutdown",
        "<main>",
        "block (2 levels) in <main>",
        "before_exit",
    )

    def __init__(self, directory):
        (self.source,) = directory.glob("graph.*")
        self.lines = ["", *self.source.read_text().split("\n")]

    def is_transparent(self, node):
        """The collector has a frame, and so have Ruby's C methods and its built-in ones."""
        if node.name == "(garbage collection)":
            return True
        return self.source.suffix == ".rb" and (not node.file or node.file.startswith("<internal:"))

    def step(self, place, node, nodes):
        """The place that `node` leads to, or None if no such call exists."""
        depth, last = place
        caller = nodes[node.caller]
        if not node.file.endswith(self.source.name):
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
    stacks = set()
    for stack, node in enumerate(nodes[1:], start=1):
        if node.caller in stacks or re.search(r"(deep_stacks|graph)\.(py|rb)$", node.file):
            stacks.add(stack)
    return stacks


def check_graph(directory):
    """Counts the samples that are whole, broken and lost, and gives the depths seen."""
    graph = Graph(directory)
    counts, depths, examples = collections.Counter(), set(), []
    for chunk in read_chunks(directory / "profiles"):
        nodes, places = chunk.nodes(), [Graph.OUTSIDE]
        for node in nodes[1:]:
            above = places[node.caller]
            places.append(above and graph.step(above, node, nodes))
            if above and (not places[-1] or node.name == "(C method)"):
                examples.append((above, nodes[node.caller], node))
        for (stack, _), count in chunk.samples().items():
            counts["whole" if places[stack] else "broken"] += count
            depths.add(places[stack] and places[stack][0])
        counts["lost"] += chunk.lost()
        counts.update(chunk.empty_samples_of_interpreter_threads(stacks_of_the_workload(nodes)))
    print(dict(counts))
    assert not examples, examples[:5]
    assert counts["amid"] == 0, "only the start and the exit run no code of the interpreter's"
    assert counts["ends"] <= 20, "which take well under 2 ms"
    return counts, depths


def test_deep_changing_stacks_are_whole(workload, interpreter, tmp_path, how):
    if how == "late_jit" and not can_enable_jit(interpreter):
        pytest.skip("it has no YJIT to enable, or a JIT is on already")
    samples = max(SAMPLES, 15_000)
    workload("deep_stacks", samples, how, timeout=TIMEOUT)
    counts, depths = check_graph(tmp_path)
    assert counts["whole"] >= samples
    assert counts["lost"] < 0.002 * counts["whole"]
    assert depths >= set(range(50, 150))


@pytest.mark.usefixtures("stepping")
def test_stacks_are_whole_after_every_instruction(workload, tmp_path):
    workload("deep_stacks", STEPS, "step")
    counts, depths = check_graph(tmp_path)
    assert counts["whole"] >= STEPS
    assert depths >= set(range(6))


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


def test_tags_switched_every_20_microseconds_are_never_wrong(workload, tmp_path, tasks):
    kind, owners = tasks.split("-")
    if kind == "gevent":
        pytest.importorskip("gevent", reason="it does not support free threading")
    workload("switching_tags", SAMPLES, kind, timeout=TIMEOUT)
    counts, keys = check_tags(tmp_path, kind)
    assert counts["spin"] > SAMPLES / 3
    assert len(keys) == 2 * int(owners)


@pytest.mark.usefixtures("stepping")
def test_tags_are_right_after_every_instruction(workload, tmp_path, stepped_tasks):
    workload("switching_tags", 8, stepped_tasks, "step")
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
