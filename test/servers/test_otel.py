"""inprof.otel with the real OpenTelemetry SDK, in process."""

import asyncio
import collections
import contextvars
import gc
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import context, trace
from opentelemetry.sdk.trace import TracerProvider, sampling

import inprof
import inprof.otel

PROFILE_ID = "pyroscope.profile.id"


def new_provider(sampler=sampling.DEFAULT_ON, **options):
    provider = TracerProvider(sampler, shutdown_on_exit=False)
    provider.add_span_processor(inprof.otel.SpanProcessor(**options))
    return provider


def new_tracer(*arguments, **options):
    return new_provider(*arguments, **options).get_tracer(__name__)


@pytest.fixture
def tracer():
    yield new_tracer()
    assert inprof.current_tags() == {}


def tags_of(span):
    ids = span.get_span_context()
    return {
        "span_id": trace.format_span_id(ids.span_id),
        "trace_id": trace.format_trace_id(ids.trace_id),
        "span_name": span.name,
    }


def name_now():
    return inprof.current_tags().get("span_name")


def attach(span):
    return context.attach(trace.set_span_in_context(span))


def remote_parent():
    ids = trace.SpanContext(7, 9, is_remote=True, trace_flags=trace.TraceFlags(1))
    return trace.NonRecordingSpan(ids)


def test_the_innermost_current_span_tags_and_is_linked(tracer):
    with tracer.start_as_current_span("outer") as outer, inprof.tag(user=7):
        with tracer.start_as_current_span("inner") as inner:
            assert inprof.current_tags() == {**tags_of(inner), "user": "7"}
        assert inprof.current_tags() == {**tags_of(outer), "user": "7"}
    for span in outer, inner:
        assert span.attributes[PROFILE_ID] == tags_of(span)["span_id"]


def test_ids_keep_their_leading_zeros(tracer):
    tracer.id_generator.generate_span_id = lambda: 0xAB
    with trace.use_span(remote_parent()), tracer.start_as_current_span("child"):
        assert inprof.current_tags()["span_id"] == "00000000000000ab"
        assert inprof.current_tags()["trace_id"] == "0" * 31 + "7"


def test_trace_id_can_be_left_out():
    with new_tracer(trace_id=False).start_as_current_span("span"):
        assert inprof.current_tags().keys() == {"span_id", "span_name"}


def test_root_only_gives_descendants_the_local_root():
    tracer = new_tracer(root_only=True)
    with trace.use_span(remote_parent()), tracer.start_as_current_span("root") as root:
        child = tracer.start_span("child")
    with tracer.start_as_current_span("last", trace.set_span_in_context(child)) as last:
        last.update_name("not the root's name")
        assert inprof.current_tags() == tags_of(root)
    assert [PROFILE_ID in span.attributes for span in (root, child, last)] == [True, False, False]


def test_a_span_tags_only_where_it_is_current(tracer):
    span = tracer.start_span("handed over")
    assert name_now() is None

    def work():
        with trace.use_span(span, end_on_exit=True):
            return inprof.current_tags()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() == tags_of(span)
        assert pool.submit(inprof.current_tags).result() == {}


def test_ends_elsewhere_and_out_of_order_change_nothing(tracer):
    outer, inner = tracer.start_span("outer"), tracer.start_span("inner")
    with trace.use_span(outer), ThreadPoolExecutor(1) as pool:
        with trace.use_span(inner):
            pool.submit(outer.end).result()
            assert name_now() == "inner"
        assert name_now() == "outer"
    inner.end()


def test_a_task_keeps_the_span_that_it_outlives(tracer):
    async def child():
        return inprof.current_tags(), trace.get_current_span()

    async def main():
        with tracer.start_as_current_span("parent"):
            task = asyncio.create_task(child())
        assert name_now() is None
        return await task

    tags, current = asyncio.run(main())
    assert tags == tags_of(current)


def test_detaches_out_of_order_or_elsewhere_do_as_opentelemetry_does(tracer):
    def scenario():
        first, second = attach(tracer.start_span("first")), attach(tracer.start_span("second"))
        copy = contextvars.copy_context()
        copy.run(context.detach, second)  # OpenTelemetry refuses this.
        assert copy.run(name_now) == "second"
        context.detach(first)
        assert name_now() is None
        context.detach(second)
        assert name_now() == trace.get_current_span().name == "first"

    contextvars.Context().run(scenario)


def test_spans_that_are_not_exported_hide_the_outer_one(tracer):
    others = [
        new_tracer(sampling.ALWAYS_OFF),
        new_tracer(sampling.StaticSampler(sampling.Decision.RECORD_ONLY)),
        TracerProvider(shutdown_on_exit=False).get_tracer("without the processor"),
    ]
    with tracer.start_as_current_span("outer"):
        for other in others:
            with other.start_as_current_span("hidden"):
                assert inprof.current_tags() == {}
            assert name_now() == "outer"


def test_a_new_name_applies_from_then_on(tracer):
    with tracer.start_as_current_span("GET") as outer:
        outer.update_name("GET /cart")
        assert inprof.current_tags() == tags_of(outer)
        with tracer.start_as_current_span("inner"):
            outer.update_name(name="GET /cart/{id}")
            assert name_now() == "inner"
        assert name_now() == "GET /cart/{id}"


def test_a_span_inside_a_tagged_generator_leaves_the_outer_one(tracer):
    @inprof.tag(job="rows")
    def rows():
        with tracer.start_as_current_span("inner"):
            yield name_now()
            yield name_now()

    with tracer.start_as_current_span("outer"):
        assert list(rows()) == ["inner", "inner"]
        assert name_now() == "outer"


def test_one_provider_shuts_down_and_another_goes_on(tracer):
    provider = new_provider(trace_id=False)
    other = provider.get_tracer(__name__)
    with tracer.start_as_current_span("outer") as outer:
        with other.start_as_current_span("inner"):
            assert "trace_id" not in inprof.current_tags()
            assert provider.force_flush()
            provider.shutdown()
            assert inprof.current_tags() == {}
            with other.start_as_current_span("late") as late:
                assert PROFILE_ID not in late.attributes
        assert inprof.current_tags() == tags_of(outer)


def test_contexts_that_are_never_detached_do_not_pile_up(tracer):
    def leak():
        first = weakref.ref(span := tracer.start_span("first"))
        token = attach(span)
        for number in range(500):
            attach(span := tracer.start_span(str(number), context.Context()))
        gc.collect()
        assert first() is None
        assert name_now() == "499"
        assert len(inprof.otel._scopes.get()) < 50
        context.detach(token)
        assert name_now() is None

    contextvars.Context().run(leak)


def test_a_failure_is_said_once_and_never_raised(tracer, capfd, monkeypatch):
    monkeypatch.setattr(inprof.otel, "_has_failed", False)
    inprof.otel.SpanProcessor().on_start(object())
    monkeypatch.setattr(inprof.otel, "_mark_of", None)
    with tracer.start_as_current_span("span") as span:
        span.update_name("renamed")
        assert trace.get_current_span() is span
    assert capfd.readouterr().err.count("inprof: cannot follow OpenTelemetry") == 1


def test_inprof_itself_does_not_import_opentelemetry():
    source = "import inprof, sys; sys.exit('opentelemetry' in sys.modules)"
    subprocess.run([sys.executable, "-c", source], check=True, timeout=60)


def burn():
    for _ in range(150):
        sum(range(200))


def burner(name):
    def function():
        burn()

    function.__code__ = function.__code__.replace(co_name=name, co_qualname=name)
    return function


def test_no_sample_of_interleaved_tasks_is_under_a_wrong_span(tracer):
    spans = {}

    async def turns(name):
        work = burner(f"burn_{name}")
        for _ in range(3):
            work()
            await asyncio.sleep(0)

    async def worker(span):  # In a task other than the one that started it.
        with trace.use_span(span, end_on_exit=True):
            await turns(span.name)

    def start(name):
        span = tracer.start_span(name)
        spans[tags_of(span)["span_id"]] = tags_of(span)
        return span

    async def request(name):
        with trace.use_span(start(name), end_on_exit=True):
            handed = asyncio.create_task(worker(start(f"{name}_handed")))
            await turns(name)
            with trace.use_span(start(f"{name}_inner"), end_on_exit=True):
                outliving = asyncio.create_task(turns(f"{name}_inner"))
            await turns(name)
        await asyncio.gather(turns("None"), handed, outliving)

    async def main():
        while inprof.stats()["samples"] < 2000:
            assert time.monotonic() < deadline, "too few samples are being taken"
            await asyncio.gather(*map(request, "abcd"))

    deadline = time.monotonic() + 60
    with inprof.run(rate=3000) as profile:
        asyncio.run(main())

    right, wrong = collections.Counter(), collections.Counter()
    for sample in profile.samples():
        for name in (f.name.split(".burn_")[1] for f in sample.stack if ".burn_" in f.name):
            is_whole = sample.tags == spans.get(sample.tags.get("span_id"), {})
            is_right = is_whole and str(sample.tags.get("span_name")) == name
            (right if is_right else wrong)[name] += sample.values["samples"]
    print(f"{right.total()} samples under the right span, {wrong.total()} under a wrong one")
    assert not wrong
    assert len(right) == 13
    assert right.total() > 500
