# frozen_string_literal: true

# Sees pauses of microseconds from inside the thread that is paused. The loop is in Ruby, so that a
# postponed job runs at once, and counts with the handler that asked for it.
module Gaps
  DEPTH = 60
  DEEPEST = 500
  SPIN = 400_000_000
  # Longer than any turn of the loop, and shorter than any signal.
  SHORTEST = 1500
  # Pauses closer together than this are one: a handler, then its job at the next safe point.
  SAME_PAUSE = 3000
  TICK = Process.clock_getres(Process::CLOCK_MONOTONIC_COARSE, :nanosecond)
  # How far from its usual moment a tick may come.
  JITTER = 100_000

  Gap = Struct.new(:start, :finish) do
    def duration = finish - start
  end

  class << self
    # Yields under that many frames, each of a different method.
    def at_depth(depth, &) = send("level#{depth}", &)

    def spin_deep = at_depth(DEPTH) { spin }

    # The nanoseconds of the gap at each tick of the kernel. A hypervisor's own ticks fall elsewhere.
    def on_ticks(gaps)
      earliest = tick_phase - JITTER
      near = gaps.select { (_1.start - earliest) % TICK < 2 * JITTER }
      near.group_by { (_1.start - earliest) / TICK }.values.map { _1.map(&:duration).max }
    end

    private

    # Ticks keep a fixed phase, and each moves the coarse clock.
    def tick_phase
      @tick_phase ||= Array.new(51) do
        coarse = Process.clock_gettime(Process::CLOCK_MONOTONIC_COARSE, :nanosecond)
        nil while Process.clock_gettime(Process::CLOCK_MONOTONIC_COARSE, :nanosecond) == coarse
        Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) % TICK
      end.sort[25]
    end

    def level1 = yield

    2.upto(DEEPEST) do |level|
      class_eval <<~RUBY, __FILE__, __LINE__ + 1
        def level#{level}(&) = level#{level - 1}(&) # def level2(&) = level1(&)
      RUBY
    end

    def spin
      gaps = []
      before = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      finish = before + SPIN
      while before < finish
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
        before = now - before > SHORTEST ? note(gaps, before, now) : now
      end
      gaps
    end

    def note(gaps, start, finish)
      start = gaps.pop.start if gaps.any? && start - gaps.last.finish < SAME_PAUSE
      gaps << Gap.new(start, finish)
      Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
    end
  end
end
