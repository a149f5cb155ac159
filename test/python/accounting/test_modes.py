"""Suspended tasks, the collector's frame and the allocator's hook."""

import asyncio
import collections
import gc
import gzip
import math
import re
import sys
import threading
import time
import tracemalloc

import pytest

import inprof
from applicable import UNDER_ASAN, only_on_python
from intervals import effective_count, sample_until_decided, share, total, weights_of
from running import wait_until


def totals(profile, kind, key=lambda sample: sample.tags.get("route")):
    seconds = collections.Counter()
    for sample in profile.samples():
        if sample.values[kind]:
            seconds[key(sample)] += sample.values[kind] / 1e9
    return seconds


def count_of(profile, kind):
    return effective_count(weights_of(profile.samples(), kind))


def chain(sample):
    return tuple(frame.name.rpartition(".")[2] for frame in sample.stack)


async def query(seconds):
    await asyncio.sleep(seconds)


async def rows(seconds):
    await query(seconds)
    yield


async def cart(seconds):
    await query(seconds)


async def search(seconds):
    async for _ in rows(seconds):
        pass


async def login(seconds):
    try:
        async with asyncio.timeout(seconds):
            await query(60)
    except TimeoutError:
        pass


def serve_three_routes(loop, turns, rate):
    """Gives the seconds for which each route waited, and the profile."""
    truth = collections.Counter()

    async def serve(route, seconds):
        with inprof.tag(route=route.__name__):
            for _ in range(turns):
                start = time.monotonic()
                await route(seconds)
                truth[route.__name__] += time.monotonic() - start

    async def main():
        routes = (cart, 0.012), (search, 0.006), (login, 0.002)
        await asyncio.gather(*(serve(*route) for route in routes for _ in range(8)))

    with inprof.run(mode="wall", rate=rate) as profile:
        pytest.importorskip(loop).run(main())
    return truth, profile


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_three_routes_await_in_their_own_chains(loop):
    _, profile = serve_three_routes(loop, 10, rate=1000)  # A wait of a period is always recorded.
    assert set(totals(profile, "await", lambda s: (s.tags["route"], *chain(s)))) == {
        ("cart", "serve", "cart", "query", "sleep"),
        ("search", "serve", "search", "rows", "query", "sleep"),
        ("login", "serve", "login", "query", "sleep"),
    }


@pytest.mark.statistics
@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_three_routes_have_their_true_shares(loop):
    def one_round():
        truth, profile = serve_three_routes(loop, 25, rate=200)
        seen, count = totals(profile, "await"), count_of(profile, "await")
        own = profile.filter(tags={"thread_id": threading.get_native_id()})
        duration = profile.stats["duration"]
        return {
            **{
                k: share(seen[k] / seen.total(), truth[k] / truth.total(), count, 0.03)
                for k in truth
            },
            "all routes": total(seen.total(), truth.total(), count, within=0.06),
            "loop": total(own.stats["wall"], duration, count_of(own, "wall"), 0.1 / duration),
        }

    sample_until_decided(one_round)


def test_tasks_count_from_the_start_to_the_stop_and_no_longer():
    async def main():
        with inprof.tag(route="older"):
            older = asyncio.create_task(cart(600))
        await asyncio.sleep(0.1)
        loop = asyncio.get_running_loop()
        with inprof.run(mode="wall") as profile, inprof.tag(route="own"):
            time.sleep(0.1)
            start, answer = time.monotonic(), loop.create_future()
            loop.call_soon(lambda: answer.set_result(time.sleep(0.1)))
            await answer
            awaited = time.monotonic() - start
            so_far = inprof.snapshot()
            time.sleep(0.1)
        older.cancel()
        return profile, so_far, awaited

    profile, so_far, awaited = asyncio.run(main())
    period = 0.01  # What is left of a long wait may be rounded to none, or to one.
    for each, slept in (so_far, 0.2), (profile, 0.3):
        seen = totals(each, "await")
        assert seen.keys() == {"older", "own"}
        assert slept - period <= seen["older"] <= each.stats["duration"] + period
        assert 0.1 <= seen["own"] <= awaited


@pytest.mark.statistics
def test_the_waits_of_many_tasks_are_thinned_out_and_add_up():
    async def client(waited):
        for _ in range(10):
            start = time.monotonic()
            await query(0.05)
            waited.append(time.monotonic() - start)

    async def main(waited):
        with inprof.tag(route="crowd"):
            await asyncio.gather(*(client(waited) for _ in range(3000)))

    def one_round():
        with inprof.run(mode="wall") as profile:
            asyncio.run(main(waited := []))
        waits = [s.values["await"] / 1e9 for s in profile.samples() if chain(s)[0] == "client"]
        return {
            "recorded": share(len(waits) / len(waited), 0, len(waited), within=(-math.inf, 0.8)),
            "await": total(sum(waits), sum(waited), effective_count(waits), within=0.1),
        }

    sample_until_decided(one_round)


@pytest.mark.statistics
def test_a_block_inside_wall_sampling_gets_its_slice_of_a_wait():
    def one_round():
        with inprof.run() as inner:
            time.sleep(0.2)
        asleep = inner.filter({"route": "asleep"})
        seen, count = totals(inner, "wall")["asleep"], count_of(asleep, "wall")
        return {"slice": total(seen, inner.stats["duration"], count, within=0.1)}

    done = threading.Event()
    sleeper = threading.Thread(target=inprof.tag(route="asleep")(done.wait), daemon=True)
    with inprof.run(mode="wall", rate=1000):
        sleeper.start()
        wait_until(lambda: totals(inprof.snapshot(), "wall")["asleep"] > 0.1, "its wait to begin")
        sample_until_decided(one_round)
        done.set()
        sleeper.join()


def test_a_wait_that_ends_by_close_counts():
    class Never:
        def __await__(self):
            yield

    async def wait():
        await Never()

    with inprof.run(mode="wall") as profile, inprof.tag(route="closed"):
        coroutine = wait()
        coroutine.send(None)
        time.sleep(0.1)
        coroutine.close()
    assert 0.1 <= totals(profile, "await")["closed"] <= profile.stats["duration"]


def test_a_wait_that_cannot_be_named_is_a_lost_stack(python, tmp_path):
    python("""
        import ctypes, inprof, time, types

        module = {"__name__": "shop", "pause": types.coroutine(lambda: (yield))}
        exec("async def wait(): await pause()", module)
        # A dict that is growing counts no entries in its table for an instant. This one stays so.
        table = ctypes.c_size_t.from_address(id(module) + object.__basicsize__ + 16).value
        entries = ctypes.c_ssize_t.from_address(table + 24)
        assert entries.value == len(module)
        with inprof.run(mode="wall") as profile, inprof.tag(route="unnamed"):
            coroutine = module["wait"]()
            entries.value = 0
            coroutine.send(None)
            time.sleep(0.1)
            coroutine.close()
            entries.value = len(module)
        profile.save("saved.inprof")
        profile.save("saved.pb.gz")
    """)
    profile = inprof.load(tmp_path / "saved.inprof")
    (wait,) = (s for s in profile.samples() if s.values["await"])
    assert wait.stack[0].name == "(lost)" and wait.values["await"] >= 1e8
    printed = profile.report()
    awaited = re.search(r"^Await time (.+) in suspended tasks$", printed, re.MULTILINE)[1]
    assert re.search(rf"^Lost .* {awaited} of await time \(stack\)$", printed, re.MULTILINE)
    for route in (tagged := profile.filter({"route": "unnamed"}), tagged.filter(depth=1)):
        assert f"{awaited} of await time in the whole profile" in " ".join(route.report().split())
    exported = gzip.decompress((tmp_path / "saved.pb.gz").read_bytes())
    assert b"Await time lost: stack %d ns" % wait.values["await"] in exported


@only_on_python(not UNDER_ASAN)  # Its realloc always copies.
def test_text_that_grows_in_place_is_not_counted_as_copies():
    with inprof.run(mode="alloc") as profile:
        text = ""
        for _ in range(100_000):
            text += "0123456789"
    assert totals(profile, "alloc_space").total() * 1e9 < 1000 * len(text)


COLLECTION = "(garbage collection)"


class Slow:
    def __del__(self):
        end = time.thread_time() + 0.05
        while time.thread_time() < end:
            sum(range(1000))


def collect_beside_a_bystander():
    """Gives the CPU seconds that collecting took, and the profile."""

    def tidy():
        start = time.thread_time()
        cycle = Slow()
        cycle.itself = cycle
        del cycle
        for _ in range(3):
            gc.collect()
        return time.thread_time() - start

    def bystander():
        while not done.is_set():
            pass

    _heap, done = [[] for _ in range(200_000)], threading.Event()
    other = threading.Thread(target=bystander)
    with inprof.run(rate=1000) as profile:
        other.start()
        truth = tidy()
        done.set()
        other.join()
    return truth, profile


def test_collection_has_a_frame_under_the_code_that_set_it_off():
    callbacks, seen = gc.callbacks[:], set()

    def has_seen_all():
        seen.update(totals(collect_beside_a_bystander()[1], "cpu", chain))
        ends = {stack[stack.index(COLLECTION) - 1 :] for stack in seen if COLLECTION in stack}
        wanted = {("tidy", COLLECTION), ("tidy", COLLECTION, "__del__")}
        return wanted <= ends and any("bystander" in stack for stack in seen)

    wait_until(has_seen_all, "samples of the collector, the finalizer and the bystander")
    assert not any("bystander" in stack and COLLECTION in stack for stack in seen)
    assert gc.callbacks == callbacks


@pytest.mark.statistics
def test_collection_has_its_true_time():
    def one_round():
        truth, profile = collect_beside_a_bystander()
        weights = weights_of(s for s in profile.samples() if COLLECTION in chain(s))
        return {"collection": total(sum(weights), truth, effective_count(weights), within=0.15)}

    sample_until_decided(one_round)


def test_a_collection_at_the_recursion_limit_raises_nothing(monkeypatch):
    def dive():
        try:
            dive()
        except RecursionError:
            [[] for _ in range(5000)]

    gc.collect()  # pytest leaves generators behind, whose finalizers would fail there too.
    unraisable = []
    monkeypatch.setattr(sys, "unraisablehook", unraisable.append)
    with inprof.run():
        dive()
    assert unraisable == []


@pytest.mark.parametrize(
    "order", ["+t +i -t -i +i", "+i +t -i +i", "+i +t -i -t +i", "+t +i", "+t +i -t"]
)
def test_the_allocator_is_shared_with_tracemalloc(order):
    steps = {
        "+t": tracemalloc.start,
        "-t": tracemalloc.stop,
        "+i": lambda: inprof.start(mode="alloc", alloc_interval=1),
        "-i": inprof.stop,
    }
    for step in order.split():
        steps[step]()
    gc.collect(0)  # Or else one might begin under the tag, and run finalizers that allocate.
    with inprof.tag(route="counted"):
        for _ in [None] * 100:
            object()
    profile = inprof.stop()
    tracemalloc.stop()
    assert 100 <= round(totals(profile, "alloc_objects")["counted"] * 1e9) <= 110
