# frozen_string_literal: true

module Inprof
  # One call in a stack. Line 0 is unknown.
  Frame = Struct.new(:name, :file, :line)

  # One thread at one instant. The stack is root first, and the time is in seconds since the epoch.
  Sample = Struct.new(:stack, :tags, :values, :time, :pid, :thread_id, :thread_name) # rubocop:disable Lint/StructNewOverride

  # Samples that have been taken. Get one from Inprof.run, stop, snapshot or load.
  # The extension defines +save+ and +stats+.
  class Profile
    # Yields every sample, in order of time. Without a block, it gives an Enumerator.
    def samples(&block)
      block ? each_sample(Sample, Frame, &block) : enum_for(:samples)
    end

    # The hottest functions as text or, with +by+, the share of each value of that tag.
    def report(by: nil) = report_text(by&.to_s)

    def inspect
      format("#<Inprof::Profile of %<samples>d samples, %<cpu>.3f s of CPU>", stats.slice(:samples, :cpu))
    end
  end
end
