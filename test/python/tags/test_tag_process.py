"""inprof.tag_process, and the ways of calling a tag that would tag nothing."""

import asyncio
import contextvars
import threading
import warnings

import pytest

import inprof
from inprof import tag as label


def elsewhere():
    wanted = inprof.stats()["samples"] + 3
    while inprof.stats()["samples"] < wanted:
        [[] for _ in range(2000)]


def tags_elsewhere(mode="cpu", **own):
    """Gives the tags of the samples of a thread that has only those of its own."""

    def work():
        with inprof.tag(own):
            elsewhere()

    with inprof.run(rate=2000, mode=mode) as profile:
        thread = threading.Thread(target=contextvars.Context().run, args=(work,))
        thread.start()
        thread.join()
    samples = [s for s in profile.samples() if any(f.name.endswith(".elsewhere") for f in s.stack)]
    assert samples
    assert all(sample.tags == samples[0].tags for sample in samples)
    return samples[0].tags


@pytest.mark.parametrize("mode", ["cpu", "alloc"])
def test_every_thread_has_the_tags_beneath_its_own(mode):
    with inprof.tag_process({"step": "join"}, tenant="a"):
        assert inprof.current_tags() == {"step": "join", "tenant": "a"}
        assert tags_elsewhere(mode, tenant="b") == {"step": "join", "tenant": "b"}
        with inprof.tag_process(step="sort"):
            assert tags_elsewhere(mode) == {"step": "sort", "tenant": "a"}
    assert (tags_elsewhere(mode), inprof.current_tags()) == ({}, {})


def test_two_tasks_that_disagree_give_others_no_value():
    async def serve(tenant, barrier):
        with inprof.tag_process(tenant=tenant, step="join"):
            await barrier.wait()
            seen = inprof.current_tags()["tenant"], tags_elsewhere()
            await barrier.wait()
        return seen

    async def serve_both():
        barrier = asyncio.Barrier(2)
        return await asyncio.gather(serve("a", barrier), serve("b", barrier))

    assert asyncio.run(serve_both()) == [("a", {"step": "join"}), ("b", {"step": "join"})]


def test_a_decorated_generator_tags_the_process_only_while_it_runs():
    @inprof.tag_process(step="join")
    def steps():
        yield tags_elsewhere()
        yield tags_elsewhere()

    assert [(inside, tags_elsewhere()) for inside in steps()] == [({"step": "join"}, {})] * 2
    assert inprof.tag_process(step="sort")(tags_elsewhere)() == {"step": "sort"}


def test_a_scope_ends_in_whichever_context_it_is_closed():
    scope = contextvars.Context().run(inprof.tag_process(step="join").open)
    assert tags_elsewhere() == {"step": "join"}
    scope.close()
    scope.close()
    assert tags_elsewhere() == {}


@pytest.mark.parametrize("kind", [inprof.tag, inprof.tag_process])
def test_a_decorator_without_parentheses_is_told_what_to_write(kind):
    with pytest.raises(TypeError, match=rf"write @inprof\.{kind.__name__}\(key=value\)"):
        kind(elsewhere)


def test_a_call_without_with_is_not_passed_in_silence():
    with pytest.warns(RuntimeWarning, match=r"inprof\.tag\(\.\.\.\) alone tags nothing") as caught:
        inprof.tag(route="/")
    assert caught[0].filename == __file__
    with pytest.warns(RuntimeWarning, match=r"tag_process\(\.\.\.\) alone tags nothing"):
        inprof.tag_process(route="/")


def test_so_it_is_under_another_name_and_once_the_code_is_warm():
    tags = {"route": "/"}
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(100):
            label(route="/")
            label(tags)
            label(**tags)
    assert len(caught) == 300


def test_a_tag_may_be_prepared_and_never_needed():
    with warnings.catch_warnings(record=True, action="always") as caught:
        prepared = {name: inprof.tag(route=name) for name in "ab"}
        prepared.pop("a")
        prepared.clear()
        prepared.get("c", inprof.tag(route="c"))
        for each in [inprof.tag(route="a"), inprof.tag(route="b")]:
            with each:
                pass
            break
        inprof.tag(route="/").open().close()
    assert caught == []
