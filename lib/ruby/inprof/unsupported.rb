# frozen_string_literal: true

# Stands in for the extension where that cannot be built: see ext/ruby/extconf.rb. Code that is written
# for Linux can then be loaded and run. Tags do nothing, and whatever needs the sampler raises.
module Inprof
  class Error < StandardError; end

  # Of tags that do nothing.
  class Scope
    def close = nil
  end

  # What the rest of the gem calls.
  module Native
    REFUSAL = "inprof samples CRuby on Linux, on x86-64 and AArch64. It was installed without its sampler here " \
              "(#{RUBY_ENGINE} on #{RUBY_PLATFORM}), so tags do nothing, " \
              "and it can neither start nor read profiles".freeze

    class << self
      attr_writer :shims

      def invited? = false

      def finish(_handle) = nil

      def bequeath(_fiber) = nil

      def load(_paths) = raise(Error, REFUSAL)

      def command(_arguments)
        warn "inprof: #{REFUSAL}"
        1
      end
    end
  end

  class << self
    def tag(*, **) = block_given? ? yield : Scope.new

    def current_tags = {}

    def running? = false

    def snapshot = raise(Error, Native::REFUSAL)

    def stats
      {
        **%i[samples requested_rate threads processes missed truncated tags_dropped tags_cut].to_h { [_1, 0] },
        **%i[rate duration cpu overhead wall].to_h { [_1, 0.0] }, **%i[timer error mode caveat].to_h { [_1, nil] },
        lost: %i[ring names stack signal disk max_size].to_h { [_1, 0] }
      }
    end
  end
end
