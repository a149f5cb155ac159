"""States of the Ruby VM in which its stack cannot simply be read."""

import collections
import signal

import pytest

import inprof
from applicable import has_modern_jit, is_before_3_3, only_where, release_where, ruby_alone

pytestmark = pytest.mark.exact


def names(sample):
    return [frame.name for frame in sample.stack]


@ruby_alone
def test_procs_that_escape_outside_any_method_do_not_crash(workload, tmp_path):
    workload("escaping_procs", 10_000)
    profile = inprof.load(tmp_path / "profiles")
    assert sum(profile.stats["lost"].values()) < 20
    assert {names(s)[0] for s in profile.samples() if len(s.stack) > 2} <= {"<main>", "Method#call"}


@ruby_alone
def test_a_real_fault_still_reaches_ruby(workload, interpreter):
    status = -signal.SIGABRT if is_before_3_3(interpreter.description) else -signal.SIGSEGV
    result = workload("escaping_procs", 10, "segfault", status=status)
    assert "[BUG] Segmentation fault at 0x0000000000000008" in result.stderr


@ruby_alone
def test_collection_has_a_frame_and_the_tags_of_its_thread(workload, interpreter, tmp_path):
    """Each sample weighs the CPU time since the last, at most 200 microseconds before."""
    truth, idle = map(float, workload("collecting").stdout.split())
    collecting, stacks = collections.Counter(), collections.Counter()
    for sample in inprof.load(tmp_path / "profiles").samples():
        who, stack = sample.tags.get("who"), names(sample)
        if stack[-1] == "(garbage collection)":
            collecting[who] += sample.values["cpu"] / 1e9
            assert who != "collect" or "Object#slowly_collect" in stack
        # Only 3.1 cannot name a call that ends while another thread collects.
        is_nameless = stack == ["(without the GVL)"] and "ruby 3.1." in interpreter.description
        stacks[who, None if is_nameless else "Object#compress" in stack] += (
            sample.values["cpu"] / 1e9
        )
    assert collecting["collect"] == pytest.approx(truth, rel=0.1)
    assert collecting["litter"] > 0
    assert stacks["other", True] > 20 * stacks["other", False]
    assert stacks["other", None] < collecting.total() + idle
    assert stacks["litter", True] == stacks["collect", True] == 0


@ruby_alone
@release_where(has_modern_jit)
def test_a_compaction_that_moves_its_own_fiber_keeps_its_stack(workload, tmp_path):
    workload("compacting")
    stacks = collections.Counter()
    for sample in inprof.load(tmp_path / "profiles").samples():
        stacks[tuple(names(sample)[-2:])] += sample.values["samples"]
    assert stacks["GC.compact", "(garbage collection)"] > 20
    assert stacks["(garbage collection)",] == 0


# RUBY_MN_THREADS came with 3.3.
@only_where(lambda ruby, shares, **_: ruby and not (shares and is_before_3_3(ruby)))
@release_where(has_modern_jit)
@pytest.mark.parametrize(("others", "shares"), [("ractors", False), ("threads", True)])
def test_threads_that_share_native_ones_are_never_mistaken(workload, tmp_path, others, shares):
    truth = float(workload("shared_threads", others, env={"RUBY_MN_THREADS": str(+shares)}).stdout)
    profile = inprof.load(tmp_path / "profiles")
    seconds = collections.Counter()
    for sample in profile.samples():
        key, stack = sample.tags.get("key"), names(sample)
        assert "Object#on_main" not in stack or key == "main"
        assert key != "main" or sample.thread_id == sample.pid
        assert key != "elsewhere" or sample.thread_id != sample.pid
        assert stack != ["(native thread)"] or key is None
        seconds[stack[-1] if stack == ["(native thread)"] else key] += sample.values["cpu"] / 1e9
    print(dict(seconds), (seconds.total() + profile.stats["overhead"]) / truth)
    assert seconds["main"] > 0.06
    assert seconds["(native thread)"] > 0.02
    assert seconds.total() + profile.stats["overhead"] == pytest.approx(truth, rel=0.15)
