"""What tags a task has. That the samples get the same is tested elsewhere."""

import asyncio
import contextlib
import contextvars
import enum
import functools
import gc
import inspect
import sys
import threading
import types
import weakref
from unittest import mock

import pytest

import inprof
from inprof import current_tags, tag


@pytest.fixture(autouse=True)
def leaves_no_tags():
    yield
    assert current_tags() == {}


def test_blocks_nest_and_the_inner_value_wins():
    with tag(a=1, b=2):
        with tag({"http.route": "/", "b": "mapping"}, b=3):
            assert current_tags() == {"a": "1", "b": "3", "http.route": "/"}
        with pytest.raises(KeyError), tag(a=4):
            raise KeyError
        assert current_tags() == {"a": "1", "b": "2"}


@pytest.mark.parametrize("nothing", [None, "", b""])
def test_an_empty_value_removes_a_key_for_the_block(nothing):
    with tag(a=1, b=2):
        with tag(a=nothing):
            assert current_tags() == {"b": "2"}
        assert current_tags() == {"a": "1", "b": "2"}


class Unprintable:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (False, "False"),
        ([1.5], "[1.5]"),
        ("é".encode(), "é"),
        (b"\xff", "\ufffd"),
        ("\udcff", "\ufffd"),
        ("a\0b", "a\0b"),
        (enum.StrEnum("Colour", "red").red, "red"),
        (Unprintable(), "<unprintable Unprintable>"),
        pytest.param(10**5000, "<unprintable int>", id="huge"),
    ],
)
def test_keys_and_values_become_text(value, text):
    with tag(key=value), tag(types.MappingProxyType({(1,): 2})):
        assert current_tags() == {"key": text, "(1,)": "2"}


@pytest.mark.parametrize("second", [RuntimeError, "text"])
def test_a_value_that_fails_in_changing_ways_is_unprintable(second):
    """A row that loads itself from a database may be such a value."""
    row = mock.MagicMock(**{"__str__.side_effect": [OSError, second]})
    with tag(key=row):
        assert current_tags() == {"key": "<unprintable MagicMock>"}


def test_a_mapping_may_give_its_items_as_lists():
    with tag(types.SimpleNamespace(items=lambda: [["a", 1]])):
        assert current_tags() == {"a": "1"}


@pytest.mark.parametrize("key", ["pid", "thread_id", "thread_name", "thread_state"])
def test_a_reserved_key_raises(key):
    with pytest.raises(inprof.Error, match=f"'{key}' is reserved"):
        tag({key: 1})


@pytest.mark.parametrize("arguments", [["route"], [{}, {}], [len]])
def test_anything_but_one_mapping_raises(arguments):
    with pytest.raises(TypeError, match="mapping"):
        tag(*arguments)


def test_excess_is_dropped_or_cut_and_counted(python):
    python("""
        import inprof
        with inprof.run() as profile:
            with inprof.tag({f"k{n}": n for n in range(34)}), inprof.tag(k0="new", more=1):
                assert inprof.current_tags() == {f"k{n}": str(n or "new") for n in range(32)}
            with inprof.tag(long="€" * 400, fits="x" * 1024):
                assert inprof.current_tags() == {"long": "€" * 341, "fits": "x" * 1024}
        for stats in inprof.stats(), profile.stats:
            assert (stats["tags_dropped"], stats["tags_cut"]) == (3, 1), stats
    """)


def test_a_block_opened_before_start_beats_the_process(python):
    python("""
        import inprof
        from sampled import burn_until_sampled
        with inprof.tag(a="block", b=None):
            with inprof.run(rate=1000, tags=dict.fromkeys("abc", "process")) as profile:
                burn_until_sampled(10)
        tags = [s.tags for s in profile.samples() if "burn_until" in s.stack[-1].name]
        assert tags and all(t == {"a": "block", "c": "process"} for t in tags), tags
    """)


def test_scopes_close_twice_and_out_of_order():
    shared = tag(a=1)
    first, middle, last = shared.open(), tag(a=2, b=2).open(), shared.open()
    last.close()
    last.close()
    assert current_tags() == {"a": "2", "b": "2"}
    inner = tag(c=3).open()
    middle.close()
    assert current_tags() == {"a": "1", "c": "3"}
    first.close()
    assert current_tags() == {"c": "3"}
    inner.close()


def test_a_scope_closed_in_another_context_changes_that_one_alone():
    scope = tag(a=1).open()
    contextvars.Context().run(scope.close)
    copy = contextvars.copy_context()
    copy.run(scope.close)
    assert (current_tags(), copy.run(current_tags)) == ({"a": "1"}, {})
    scope.close()


def test_a_new_thread_has_tags_only_if_python_copies_the_context():
    seen = []
    with tag(a=1):
        thread = threading.Thread(target=lambda: seen.append(current_tags()))
        thread.start()
        thread.join()
    assert seen == [{"a": "1"} if getattr(sys.flags, "thread_inherit_context", 0) else {}]


def test_a_decorated_function_keeps_its_looks():
    @tag(a=1)
    def function(depth: int = 2):
        """Text."""
        return [*(function(depth - 1) if depth else []), current_tags()]

    assert function() == [{"a": "1"}] * 3
    assert (function.__name__, function.__doc__) == ("function", "Text.")
    assert str(inspect.signature(function)) == "(depth: int = 2)"


def test_methods_of_every_kind_can_be_decorated():
    class Shop:
        plain = tag(a=1)(lambda self: current_tags())
        static = tag(a=1)(staticmethod(current_tags))
        of_class = tag(a=1)(classmethod(lambda cls: current_tags()))

    assert Shop().plain() == Shop().static() == Shop.of_class() == {"a": "1"}
    with pytest.raises(TypeError, match="decorates functions"):
        tag(a=1)(Shop)


async def tags_after_a_pause(*_arguments):
    await asyncio.sleep(0)
    return current_tags()


class Application:
    __call__ = tags_after_a_pause


@pytest.mark.parametrize(
    "function",
    [tags_after_a_pause, functools.partial(tags_after_a_pause, 1), Application()],
    ids=["function", "partial", "object"],
)
def test_a_decorated_coroutine_tags_its_own_task(function):
    async def main():
        with tag(outer=1):
            return await asyncio.gather(tag(n=1)(function)(), tag(n=2)(function)(), function())

    assert asyncio.run(main()) == [
        {"outer": "1", "n": "1"},
        {"outer": "1", "n": "2"},
        {"outer": "1"},
    ]
    assert inspect.iscoroutinefunction(tag(n=1)(function))


def test_collecting_an_abandoned_call_leaves_the_tags_of_another():
    @tag(a=1)
    async def handle(abandoned):
        await asyncio.sleep(0)
        abandoned.close()
        return current_tags()

    abandoned = handle(None)
    contextvars.Context().run(abandoned.send, None)
    assert asyncio.run(handle(abandoned)) == {"a": "1"}


def test_a_decorated_generator_is_tagged_only_while_it_runs():
    @tag(a=1)
    def generate():
        with tag(b=(yield current_tags())):
            try:
                yield current_tags()
            except KeyError:
                yield current_tags()
        return current_tags()

    assert inspect.isgeneratorfunction(generate)
    generator = generate()
    assert (next(generator), current_tags()) == ({"a": "1"}, {})
    with tag(caller=1):
        assert generator.send(2) == {"caller": "1", "a": "1", "b": "2"}
        assert current_tags() == {"caller": "1"}
    assert generator.throw(KeyError()) == {"a": "1", "b": "2"}
    with pytest.raises(StopIteration) as stop:
        next(generator)
    assert stop.value.value == {"a": "1"}


def test_a_decorated_generator_cleans_up_under_its_tags():
    seen = []

    @tag(a=1)
    def generate():
        try:
            yield
        finally:
            seen.append(current_tags())

    generator = generate()
    next(generator)
    generator.close()
    with pytest.raises(KeyError), contextlib.contextmanager(generate)():
        raise KeyError
    assert seen == [{"a": "1"}] * 2


def test_a_decorated_generator_does_not_keep_what_it_yielded():
    generator = tag(a=1)(lambda: (yield Unprintable()))()
    yielded = weakref.ref(next(generator))
    assert yielded() is None


def test_a_decorated_async_generator_is_tagged_only_while_it_runs():
    @tag(a=1)
    async def generate():
        with tag(b=(yield await tags_after_a_pause())):
            try:
                yield await tags_after_a_pause()
            except KeyError:
                yield current_tags()

    async def main():
        generator = generate()
        assert (await anext(generator), current_tags()) == ({"a": "1"}, {})
        assert await asyncio.ensure_future(generator.asend(2)) == {"a": "1", "b": "2"}
        assert await generator.athrow(KeyError()) == {"a": "1", "b": "2"}
        assert ([item async for item in generator], current_tags()) == ([], {})

    assert inspect.isasyncgenfunction(generate)
    asyncio.run(main())


@pytest.mark.parametrize("fate", ["kept", "dropped", "in_a_cycle"])
def test_the_loop_closes_an_unfinished_async_generator_once(fate):
    seen, errors, kept = [], [], []

    @tag(a=1)
    async def generate(_holder):
        try:
            yield
        finally:
            seen.append(await tags_after_a_pause())

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, error: errors.append(error))
        holder = kept if fate == "kept" else []
        holder.append(generate(holder if fate == "in_a_cycle" else None))
        await anext(holder[0])
        del holder
        gc.collect()
        for _ in range(5):
            await asyncio.sleep(0)

    asyncio.run(main())
    assert (seen, errors) == ([{"a": "1"}], [])


def test_generators_collected_inside_their_blocks_do_not_crash_a_tag(python):
    program = """
        import gc, inprof
        def abandoned():
            with inprof.tag(a="b"):
                yield
        for i in range(60000):
            cycle = [abandoned()]
            next(cycle[0])
            cycle.append(cycle)
            del cycle
            with inprof.tag(c="d"):
                assert inprof.current_tags()["c"] == "d"
            padding = [[] for _ in range(i % 7)]
            gc.set_threshold(1 + i // 10 % 13)
    """
    python(program, env={"PYTHONMALLOC": "debug"})
