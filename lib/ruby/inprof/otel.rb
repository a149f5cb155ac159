# frozen_string_literal: true

require_relative "../inprof"

# If `inprof run` has loaded another installation, that one autoloads its own.
return unless File.dirname(Inprof.const_source_location(:Frame).first) == __dir__

require_relative "user_tags"

module Inprof
  # A span may start in one fiber, be current in others and end in yet another, so its start and end
  # say nothing of who works for it. The processor only prepares each span's tags. They are applied
  # whenever OpenTelemetry's context changes.
  module OTel
    # The tags of a span, kept on it. With +root_only+, its descendants share them.
    Mark = Struct.new(:processor, :span_id, :tags) do
      def self.of(span)
        mark = span.instance_variable_get(:@inprof_mark)
        mark if mark&.processor&.__send__(:on?)
      end
    end

    # Keeps each fiber's tags those of its current span.
    module Follower
      NO_SPAN = { "span_id" => nil, "trace_id" => nil, "span_name" => nil }.freeze
      UNINTERRUPTED = { Object => :never }.freeze

      # Contexts that are never detached nest without end.
      MOST_SCOPES = 32

      class << self
        # A timeout in the middle would leave a scope open for ever, or be taken for our own failure.
        def safely
          Thread.handle_interrupt(UNINTERRUPTED) do
            yield
          rescue StandardError => e
            UserTags.report(OTel, "cannot follow OpenTelemetry, so samples may lack their span: #{e.inspect}")
          end
        end

        # A return also closes the scopes that were opened since.
        def follow(returning:)
          wanted = Mark.of(::OpenTelemetry::Trace.current_span)&.tags || NO_SPAN
          scopes = scopes_of(Fiber.current)
          unwind(scopes, wanted) if returning
          return if shown(scopes).equal?(wanted)

          scopes.shift.last.close if scopes.size == MOST_SCOPES
          scopes << [wanted, Inprof.tag(wanted)]
        end

        def rename(span)
          mark = Mark.of(span)
          return unless mark&.span_id == span.context.span_id

          mark.tags = mark.tags.merge("span_name" => span.name)
          follow(returning: false)
        end

        def in_span? = Fiber.current.instance_variable_get(:@inprof_spans)&.any?

        def without_span(&) = in_span? ? Inprof.tag(NO_SPAN, &) : yield

        private

        # Pairs of tags and their open scope, outermost first.
        def scopes_of(fiber)
          fiber.instance_variable_get(:@inprof_spans) || fiber.instance_variable_set(:@inprof_spans, [])
        end

        def unwind(scopes, wanted)
          scopes.pop.last.close until scopes.empty? || shown(scopes).equal?(wanted)
        end

        def shown(scopes) = scopes.empty? ? NO_SPAN : scopes.last.first
      end
    end

    # Every change of the current context goes through these.
    module ContextHooks
      def attach(...) = super.tap { Follower.safely { Follower.follow(returning: false) } }

      def detach(...) = super.tap { Follower.safely { Follower.follow(returning: true) } }

      def clear(...) = super.tap { Follower.safely { Follower.follow(returning: true) } }
    end

    # Instrumentation often names a span only once it knows the route.
    module SpanHooks
      def name=(name)
        super.tap { Follower.safely { Follower.rename(self) } }
      end
    end

    # A new fiber inherits tags, but not OpenTelemetry's context. So it is given all but the span's.
    module FiberHooks
      def initialize(...)
        super
        Follower.without_span { Native.inherit_tags(self) } if Follower.in_span?
      end
    end

    # Likewise for an Enumerator's fiber, which is made in C, inside one of these.
    module EnumeratorHooks
      def next = Follower.without_span { super }

      def next_values = Follower.without_span { super }

      def peek = Follower.without_span { super }

      def peek_values = Follower.without_span { super }
    end

    # While the SDK is disabled or not configured, the global provider takes no processor. This lets
    # ours be offered to it all the same. To other code it still does not respond.
    module IdleProviderHooks
      def self.install
        provider = ::OpenTelemetry.tracer_provider if ::OpenTelemetry.respond_to?(:tracer_provider)
        provider.extend(self) unless provider.frozen? || provider.respond_to?(:add_span_processor)
      end

      private

      def method_missing(name, *arguments, **) # rubocop:disable Style/MissingRespondToMissing
        return super unless name == :add_span_processor && arguments.first.is_a?(SpanProcessor)
        return if ENV.fetch("OTEL_SDK_DISABLED", "").casecmp?("true")

        UserTags.report(IdleProviderHooks, "samples will lack their span, since OpenTelemetry's SDK is not " \
                                           "configured: add the processor after OpenTelemetry::SDK.configure")
      end
    end

    private_constant :Mark, :Follower, :ContextHooks, :SpanHooks, :FiberHooks, :EnumeratorHooks, :IdleProviderHooks

    # Tags samples with the +span_id+, +trace_id+ and +span_name+ of the current span. It does not
    # start sampling.
    #
    #   OpenTelemetry.tracer_provider.add_span_processor(Inprof::OTel::SpanProcessor.new)
    class SpanProcessor
      SUCCESS = 0 # as OpenTelemetry::SDK::Trace::Export has it
      private_constant :SUCCESS

      # With +root_only+, the tags are those of the span's outermost ancestor in this process.
      # <tt>trace_id: false</tt> leaves that tag out.
      def initialize(root_only: false, trace_id: true)
        require "opentelemetry/sdk" unless defined?(::OpenTelemetry::SDK::Trace::Span)
        @root_only = root_only
        @trace_id = trace_id
        @on = true
        ::OpenTelemetry::Context.singleton_class.prepend(ContextHooks)
        ::OpenTelemetry::SDK::Trace::Span.prepend(SpanHooks)
        Fiber.prepend(FiberHooks)
        Enumerator.prepend(EnumeratorHooks)
        IdleProviderHooks.install
      end

      def on_start(span, parent_context)
        Follower.safely do
          next unless @on && span.context.trace_flags.sampled?

          span.instance_variable_set(:@inprof_mark, root_mark(parent_context) || mark(span))
        end
        nil
      end

      def on_finish(_span) = nil

      def force_flush(**) = SUCCESS

      def shutdown(**)
        @on = false
        Follower.safely { Follower.follow(returning: true) }
        SUCCESS
      end

      private

      def on? = @on

      def root_mark(parent_context)
        found = Mark.of(::OpenTelemetry::Trace.current_span(parent_context)) if @root_only
        found if found&.processor.equal?(self)
      end

      def mark(span)
        ids = span.context
        tags = { "span_id" => ids.hex_span_id, "trace_id" => (ids.hex_trace_id if @trace_id), "span_name" => span.name }
        span.set_attribute("pyroscope.profile.id", tags["span_id"])
        Mark.new(self, ids.span_id, tags)
      end
    end
  end
end
