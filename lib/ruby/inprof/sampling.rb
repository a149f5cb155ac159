# frozen_string_literal: true

module Inprof
  # The steps of starting that are written in Ruby. The extension calls them, and sees to it that an exception
  # may interrupt them anywhere: see ext/ruby/sampling.c.
  module Sampling
    class << self
      # Takes the arguments of Inprof.start, and gives the core's options and the process's tags.
      def prepare(output = nil, **options)
        raise Error, "start inprof in the main Ractor" unless Ractor.current == Ractor.main
        raise Error, "Ruby is exiting: start inprof earlier" if Hooks.exiting?

        tags = options.delete(:tags) if options[:tags].respond_to?(:to_hash)
        request = [Options.encode({ output: }.merge(options)), tags]
        Hooks.install
        request
      end

      def after_start
        Hooks.watch_ractors
        Thread.list.each { |thread| Native.register_thread(thread) }
      end
    end
  end
  private_constant :Sampling
end
