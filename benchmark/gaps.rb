# frozen_string_literal: true

# Sees pauses of microseconds from inside the thread that is paused. The loop is in Ruby, so that a
# postponed job runs at once, and counts with the handler that asked for it.
module Gaps
  DEPTH = 60
  SPIN = 400_000_000
  # Longer than any turn of the loop, and shorter than any signal.
  SHORTEST = 1500
  # Pauses closer together than this are one: a handler, then its job at the next safe point.
  SAME_PAUSE = 3000

  class << self
    # Spins under DEPTH frames, each of a different method, and gives the gaps in nanoseconds.
    def at_depth = level0

    private

    DEPTH.times do |level|
      class_eval <<~RUBY, __FILE__, __LINE__ + 1
        def level#{level} = #{level + 1 < DEPTH ? "level#{level + 1}" : "spin"} # def level0 = level1
      RUBY
    end

    def spin
      gaps = []
      before = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      finish = before + SPIN
      resumed = 0
      while before < finish
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
        if now - before > SHORTEST
          gaps << (now - before + (before - resumed < SAME_PAUSE ? gaps.pop : 0))
          resumed = now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
        end
        before = now
      end
      gaps
    end
  end
end
