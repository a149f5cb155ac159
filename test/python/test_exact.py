"""Stacks, names and tags are those of one instant. SAMPLES=1000000 makes a long run of these."""

import collections
import os
import platform
import re

import pytest

from chunks import read_chunks

SAMPLES = int(os.environ.get("SAMPLES", "10000"))
STEPS = 150_000
TIMEOUT = 120 + SAMPLES / 500

stepping = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs the x86 trap flag")


def check_graph(directory):
    """Counts the samples that are whole, broken and lost, and gives the depths seen."""
    lines = ["", *(directory / "graph.py").read_text().split("\n")]
    counts, depths, examples = collections.Counter(), set(), []
    for chunk in read_chunks(directory / "profiles"):
        nodes = chunk.nodes()
        depth_of = [-1]  # -1 on the way to the graph, None if broken
        for node in nodes[1:]:
            caller, above = nodes[node.caller], depth_of[node.caller]
            if above is None or node.file != "graph.py":
                is_rooted = caller or node.name in (
                    "__main__.<module>",
                    "inprof._sampling._before_exit",
                    "threading._shutdown",
                )
                depth_of.append(-1 if above == -1 and is_rooted else None)
            elif above == -1:
                is_root = (
                    caller
                    and caller.name == "__main__.wander"
                    and nodes[caller.caller].name == "__main__.main"
                )
                depth_of.append(0 if is_root and node.name == "graph.at_0_plain" else None)
            else:
                way = lines[caller.line].rpartition("# ")[2]
                depth_of.append(above + 1 if node.name == f"graph.at_{above + 1}_{way}" else None)
            if depth_of[-1] is None and above is not None:
                examples.append((caller, node))
        for (stack, _), count in chunk.samples().items():
            depth = depth_of[stack] if stack else "empty"
            counts["broken" if depth is None else "empty" if depth == "empty" else "whole"] += count
            depths.add(depth)
        counts["lost"] += chunk.lost()
    print(dict(counts))
    assert counts["broken"] == 0, examples[:5]
    assert counts["empty"] <= 3, "only the exit runs no Python code"
    return counts, depths


@pytest.mark.parametrize("how", ["timer", "faulthandler"])
def test_deep_changing_stacks_are_whole(python, tmp_path, how):
    python("deep_stacks.py", max(SAMPLES, 20_000), how, timeout=TIMEOUT)
    counts, depths = check_graph(tmp_path)
    assert counts["whole"] >= SAMPLES
    assert counts["lost"] < 0.002 * counts["whole"]
    assert depths >= set(range(50, 190))


@stepping
def test_stacks_are_whole_after_every_instruction(python, tmp_path):
    python("deep_stacks.py", STEPS, "step")
    counts, depths = check_graph(tmp_path)
    assert counts["whole"] >= STEPS
    assert depths >= set(range(6))


def check_tags(directory, kind):
    counts, keys, examples = collections.Counter(), set(), []
    for chunk in read_chunks(directory / "profiles"):
        inside = [{}]
        for node in chunk.nodes()[1:]:
            match = re.fullmatch(r"tagged\.(block|spin)_(\w+)", node.name)
            inside.append(inside[node.caller] | dict([match.groups()] if match else []))
        for (stack, tags), count in chunk.samples().items():
            key, block, spin = (
                chunk.tags[tags].get("key"),
                *map(inside[stack].get, ["block", "spin"]),
            )
            # An event loop enters a task's context a moment before it resumes the task.
            is_between_tasks = block is None and kind in ("asyncio", "uvloop")
            is_right = key == spin if spin else key in (block, None) or is_between_tasks
            counts["spin" if spin and is_right else "other" if is_right else "wrong"] += count
            keys.add(spin)
            examples += [] if is_right else [(key, inside[stack])]
        counts["lost"] += chunk.lost()
    print(dict(counts))
    assert counts["wrong"] == 0, examples[:5]
    return counts, keys - {None}


@pytest.mark.parametrize(
    ("kind", "owners"),
    [("threads", 4), ("asyncio", 12), ("uvloop", 12), ("greenlet", 4), ("gevent", 12)],
)
def test_tags_switched_every_20_microseconds_are_never_wrong(python, tmp_path, kind, owners):
    if kind == "gevent":
        pytest.importorskip("gevent", reason="it does not support free threading")
    python("switching_tags.py", SAMPLES, kind, timeout=TIMEOUT)
    counts, keys = check_tags(tmp_path, kind)
    assert counts["spin"] > SAMPLES / 3
    assert len(keys) == 2 * owners


@stepping
@pytest.mark.parametrize("kind", ["asyncio", "greenlet"])
def test_tags_are_right_after_every_instruction(python, tmp_path, kind):
    python("switching_tags.py", 12, kind, "step")
    _, keys = check_tags(tmp_path, kind)
    assert len(keys) >= 4


def test_code_that_dies_at_once_keeps_its_own_name(python, tmp_path):
    printed = python("short_lived_code.py", SAMPLES, timeout=TIMEOUT).stdout
    functions, addresses = map(int, printed.split())
    assert addresses < functions * 0.9, "the test needs addresses to be used again"
    checked = 0
    for chunk in read_chunks(tmp_path / "profiles"):
        nodes = chunk.nodes()
        for (stack, tags), count in chunk.samples().items():
            leaf, number = nodes[stack], chunk.tags[tags].get("number")
            if number and leaf.name != "__main__.churn":
                assert (leaf.name, leaf.file) == (f"m{number}.f{number}", f"{number}.py")
                assert leaf.line - int(number) % 7 in (1, 2)
                checked += count
            else:
                assert not (leaf and re.match(r"m\d+\.f", leaf.name))
    print({"functions": functions, "addresses": addresses, "checked": checked})
    assert checked > SAMPLES / 2


@pytest.mark.parametrize(
    "start", ["_thread.start_new_thread(first, ())", "greenlet(first).switch()"]
)
def test_destructors_that_run_as_the_first_frame_is_cleared_are_sampled(python, start):
    printed = python(f"""
        import _thread, threading, inprof
        from greenlet import greenlet
        from support import burn
        done = threading.Event()
        class Slow:
            def __del__(self):
                burn(0.1)
                done.set()
        def first():
            slow = Slow()
        with inprof.run(rate=1000) as profile:
            {start}
            done.wait()
        print(sum(s.stack[0].name == "__main__.Slow.__del__" for s in profile.samples()))
    """).stdout
    assert int(printed) > 10
