# frozen_string_literal: true

# Stands in for whatever part of the extension is missing, so that code written for inprof runs. Tags then
# do nothing, and whatever needs the missing part raises.
module Inprof
  class Error < StandardError; end

  # Of tags that do nothing.
  class Scope
    def close = nil
  end

  # What the rest of the gem calls.
  module Native
    CONSEQUENCE = "so tags do nothing, and it can neither start nor read profiles"
    NO_SAMPLER = "inprof samples CRuby on Linux, on x86-64 and AArch64. It was installed without its " \
                 "sampler here (#{RUBY_ENGINE} on #{RUBY_PLATFORM})".freeze

    # It stands in for the half of the extension that reads profiles.
    module NoReading
      def load(_paths) = raise(Error, REFUSAL)

      def command(_arguments)
        warn "inprof: #{REFUSAL}"
        1
      end
    end

    # There are never any tags to hand over.
    class Tags
      NONE = new.freeze

      def self.current = NONE

      def self.in_use? = false

      def apply = yield

      def open_in?(_fiber) = false
    end

    class << self
      attr_writer :shims

      # An extension that was built without the sampler calls this.
      def stand_in_for_sampler
        const_set(:REFUSAL, "#{NO_SAMPLER}, so tags do nothing, and it can only read profiles".freeze)
      end

      # ext/ruby/extconf.rb arranges this call where it can build nothing.
      def stand_in_elsewhere(version, advice) = define(version, "#{NO_SAMPLER}, #{CONSEQUENCE}. #{advice}")

      # This takes the place of an extension whose loading has raised +failure+.
      def stand_in(failure)
        @failure = failure
        version = Gem.loaded_specs["inprof"]&.version if defined?(Gem.loaded_specs)
        define((version || "unknown").to_s,
               "inprof's extension cannot be loaded (#{failure.message}), #{CONSEQUENCE}. #{cure}")
      end

      # It raises what the loading did, so that the shim notes this process as missed.
      def should_join? = @failure ? raise(@failure) : false

      def name_of(subclass) = Module.instance_method(:name).bind_call(subclass)

      def inherit_tags(_fiber) = nil

      private

      def define(version, refusal)
        Inprof.const_set(:VERSION, version.freeze)
        const_set(:REFUSAL, refusal.freeze)
        extend NoReading
      end

      def cure
        return "Install zlib (zlib1g on Debian)" if @failure.message.include?("libz.so")

        "It is damaged, or was built for another Ruby or system: build it again on this system, " \
          "by `gem pristine inprof` or `bundle pristine inprof`"
      end
    end
  end

  class << self
    def tag(*, **) = block_given? ? yield : Scope.new

    alias tag_process tag

    def current_tags = {}

    def running? = false

    def start(*, **, &) = raise(Error, Native::REFUSAL)

    alias run start
    alias snapshot start

    def stop = nil

    def stats
      {
        **%i[samples requested_rate threads processes missed truncated tags_dropped tags_cut throttled]
          .to_h { [_1, 0] },
        **%i[rate duration cpu overhead wall].to_h { [_1, 0.0] }, **%i[timer error mode caveat].to_h { [_1, nil] },
        lost: %i[ring names stack signal disk max_size removed].to_h { [_1, 0] }
      }
    end
  end
end
