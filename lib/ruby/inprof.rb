# frozen_string_literal: true

# `inprof run` may have loaded another installation than the one that Bundler picks.
return if defined?(Inprof::Frame)

begin
  require "inprof/native"
rescue LoadError => e # A program that never profiles must not die of it.
  require_relative "inprof/unsupported"
  Inprof::Native.stand_in(e)
end
require_relative "inprof/hooks" unless defined?(Inprof::Native::REFUSAL)
require_relative "inprof/options"
require_relative "inprof/profile"
require_relative "inprof/sampling"
require_relative "inprof/hand_overs"
require_relative "inprof/class_watch"

# An exact, embeddable sampling profiler.
#
#   profile = Inprof.run(rate: 1000) do
#     Inprof.tag(route: "/cart") { ... }
#   end
#   puts profile.report(by: "route")
#
# The extension defines +start+, +stop+, +run+, +snapshot+, +running?+, +stats+, +tag+, +tag_process+ and
# +current_tags+. sig/inprof.rbs describes them.
module Inprof
  private_constant :Native
  Native.shims = File.expand_path("../boot", __dir__)

  autoload :OTel, "#{__dir__}/inprof/otel"
  autoload :Rack, "#{__dir__}/inprof/rack"
  autoload :Sidekiq, "#{__dir__}/inprof/sidekiq"

  class << self
    # Reads recordings, directories, pprof files and folded text into one profile. A damaged file
    # gives what can be read, and a warning.
    def load(*paths)
      Options.refuse_block("Inprof.load") if block_given?
      raise ArgumentError, "load needs the path of at least one recording or directory" if paths.empty?

      Native.load(paths.map { |path| File.path(path) }).__send__(:with_warnings)
    end

    # Gives a proc that runs the block under the tags of this moment, in place of its caller's. It may
    # be called any number of times, on any thread.
    #
    #   Thread.new(&Inprof.carry { resize(image) })
    def carry(&work)
      HandOvers.carry(work) or raise ArgumentError, "Inprof.carry needs a block, as in Inprof.carry(&job)"
    end

    private

    # The shim in lib/boot calls this.
    def join
      return unless Native.should_join?

      Hooks.install
      Native.join
    end
  end
end
