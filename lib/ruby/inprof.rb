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
require_relative "inprof/hand_overs"
require_relative "inprof/class_watch"

# An exact, embeddable sampling profiler.
#
#   profile = Inprof.run(rate: 1000) do
#     Inprof.tag(route: "/cart") { ... }
#   end
#   puts profile.report(by: "route")
#
# The extension defines +tag+, +tag_process+, +current_tags+, +running?+, +stats+ and +snapshot+.
module Inprof
  private_constant :Native
  Native.shims = File.expand_path("../boot", __dir__)

  autoload :OTel, "#{__dir__}/inprof/otel"
  autoload :Rack, "#{__dir__}/inprof/rack"
  autoload :Sidekiq, "#{__dir__}/inprof/sidekiq"

  class << self
    # Samples every thread of this process, and of the Ruby and Python processes that it starts. An
    # option that is not given, or is nil, comes from its INPROF_* variable if that is set.
    def start(output = nil, **options)
      Options.refuse_block("Inprof.start", ": to profile a block, use Inprof.run") if block_given?
      begin_sampling({ output: }.merge(options))
      nil
    end

    # Ends sampling and completes the output. Gives the profile, or nil if nothing was running.
    def stop
      Options.refuse_block("Inprof.stop") if block_given?
      finish(nil)
    end

    # Profiles the block, and gives the profile. If sampling is on already, that is the block's slice
    # of it, and sampling stays on. It is nil if something else stopped the sampling meanwhile.
    def run(output = nil, **options)
      raise ArgumentError, "Inprof.run needs a block: without one, use Inprof.start" unless block_given?

      runs = []
      begin
        uninterrupted { begin_sampling({ output: }.merge(options), runs) }
        yield
      ensure
        profile = finish(runs.first) if runs.first
      end
      profile
    end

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

    def begin_sampling(options, runs = nil)
      raise Error, Native::REFUSAL if defined?(Native::REFUSAL)
      raise Error, "start inprof in the main Ractor" unless Ractor.current == Ractor.main
      raise Error, "Ruby is exiting: start inprof earlier" if Hooks.exiting?

      tags = options.delete(:tags) if options[:tags].respond_to?(:to_hash)
      flat = Options.encode(options)
      with_every_thread { Native.begin(flat, tags, runs, jit?) }
    end

    # The shim in lib/boot calls this.
    def join
      with_every_thread { Native.join(jit?) } if Native.invited?
    end

    def with_every_thread
      Hooks.install
      yield
      Hooks.watch_ractors
      Thread.list.each { |thread| Native.register_thread(thread) }
    end

    def finish(handle) = uninterrupted { Native.finish(handle) }

    def uninterrupted(&) = Thread.handle_interrupt(Object => :never, &)

    def jit? = RUBY_DESCRIPTION.include?("JIT")
  end
end
