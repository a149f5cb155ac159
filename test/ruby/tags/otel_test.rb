# frozen_string_literal: true

require "test_helper"

# Each runs in an interpreter of its own, since the processor's hooks stay.
class OTelTest < InprofTest
  PRELUDE = <<~RUBY.freeze
    require #{File.expand_path("../otel_stand_in", __dir__).dump}
    Trace = OpenTelemetry::Trace
    Context = OpenTelemetry::Context
    SDK = OpenTelemetry::SDK::Trace

    def provider(sampler: SDK::Samplers::ALWAYS_ON, **options)
      SDK::TracerProvider.new(sampler:).tap { _1.add_span_processor(Inprof::OTel::SpanProcessor.new(**options)) }
    end

    def tags_of(span)
      { "span_id" => span.context.hex_span_id, "trace_id" => span.context.hex_trace_id, "span_name" => span.name }
    end

    def now = Inprof.current_tags["span_name"]

    def expect(wanted, found = now) = wanted == found || raise("wanted \#{wanted.inspect}, not \#{found.inspect}")

    TRACER = provider.tracer("test")
  RUBY

  def test_the_innermost_current_span_tags_and_is_linked
    check <<~RUBY
      TRACER.in_span("outer") do |outer|
        Inprof.tag(user: 7) do
          TRACER.in_span("inner") do |inner|
            expect tags_of(inner).merge("user" => "7"), Inprof.current_tags
            expect inner.context.hex_span_id, inner.attributes["pyroscope.profile.id"]
          end
        end
        expect tags_of(outer), Inprof.current_tags
      end
    RUBY
  end

  def test_root_only_without_trace_id
    check <<~RUBY
      tracer = provider(root_only: true, trace_id: false).tracer("test")
      root, child = tracer.in_span("root") { |span| [span, tracer.start_span("child")] }
      Trace.with_span(tracer.start_span("last", with_parent: Trace.context_with_span(child))) do |last|
        last.name = "not the root's name"
        expect tags_of(root).except("trace_id"), Inprof.current_tags
        expect [true, false, false], [root, child, last].map { _1.attributes.key?("pyroscope.profile.id") }
      end
    RUBY
  end

  def test_a_span_tags_only_where_it_is_current
    check <<~RUBY
      span = TRACER.start_span("handed over")
      expect nil
      expect ["handed over", nil], Thread.new { [Trace.with_span(span) { span.finish && now }, now] }.value
    RUBY
  end

  def test_a_new_fiber_inherits_all_but_the_span
    check <<~RUBY
      Inprof.tag(user: 7) do
        TRACER.in_span("outer") do |span|
          expect({ "user" => "7" }, Fiber.new(blocking: true) { Inprof.current_tags }.resume)
          expect({ "user" => "7" }, Enumerator.new { _1 << Inprof.current_tags }.next)
          GC.start
          expect ["outer", nil], Fiber.new { [Trace.with_span(span) { now }, now] }.resume
          expect "outer"
        end
      end
    RUBY
  end

  def test_fibers_and_enumerators_still_work_in_another_ractor
    check <<~RUBY
      Warning[:experimental] = false
      ractor = Ractor.new { [Fiber.new { 1 }.resume, [2].each.next] }
      expect [1, 2], ractor.respond_to?(:value) ? ractor.value : ractor.take
    RUBY
  end

  def test_an_unsampled_span_hides_the_outer_one
    check <<~RUBY
      TRACER.in_span("outer") do
        provider(sampler: SDK::Samplers::ALWAYS_OFF).tracer("test").in_span("hidden") { expect nil }
        expect "outer"
      end
    RUBY
  end

  def test_a_new_name_applies_from_then_on
    check <<~RUBY
      TRACER.in_span("GET") do |outer|
        outer.name = "GET /cart"
        expect tags_of(outer), Inprof.current_tags
        TRACER.in_span("inner") { (outer.name = "GET /cart/:id") && expect("inner") }
        expect "GET /cart/:id"
      end
    RUBY
  end

  def test_one_provider_shuts_down_and_another_goes_on
    check <<~RUBY
      other = provider
      TRACER.in_span("outer") do
        other.tracer("test").in_span("inner") do
          expect [0, "inner", 0, nil], [other.force_flush, now, other.shutdown, now]
        end
        expect "outer"
      end
    RUBY
  end

  def test_contexts_that_are_never_detached_do_not_pile_up
    check <<~RUBY
      500.times { Context.attach(Trace.context_with_span(TRACER.start_span(_1.to_s))) }
      expect "499"
      GC.start
      expect true, ObjectSpace.each_object(Inprof::Scope).count < 50
      Context.clear
    RUBY
  end

  def test_a_failure_is_said_once_and_never_raised
    check <<~RUBY, stderr: /\Ainprof: cannot follow OpenTelemetry[^\n]*\n\z/
      2.times { Inprof::OTel::SpanProcessor.new.on_start(nil, nil) }
    RUBY
  end

  def test_no_sample_of_interleaved_fibers_is_under_a_wrong_span
    right, wrong = check(<<~'RUBY').split.map(&:to_i)
      names = %w[a b c].flat_map { [_1, "#{_1}_inner"] } << "none"
      names.each { |name| eval "def burn_in_#{name} = (spin(10_000); Fiber.yield)" }
      profile = Inprof.run(rate: 3000) do
        deadline = monotonic_time + 60
        while Inprof.stats[:samples] < 500
          raise "too few samples are being taken" if monotonic_time > deadline
          fibers = %w[a b c].map do |name|
            TRACER.in_span("creator") do
              Fiber.new do
                TRACER.in_span(name) do
                  TRACER.in_span("#{name}_inner") { send("burn_in_#{name}_inner") }
                  send("burn_in_#{name}")
                end
                burn_in_none
              end
            end
          end
          4.times { fibers.each(&:resume) }
        end
      end
      verdicts = profile.samples.flat_map do |sample|
        sample.stack.filter_map { _1.name[/burn_in_(\w+)/, 1] }.map { _1 == sample.tags.fetch("span_name", "none") }
      end
      puts verdicts.count(true), verdicts.count(false)
    RUBY
    assert_equal 0, wrong
    assert_operator right, :>, 100
  end

  private

  def check(source, **options) = ruby("#{PRELUDE}#{source}expect({}, Inprof.current_tags)\n", **options)
end
