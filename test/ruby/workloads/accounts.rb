# frozen_string_literal: true

# Work that tells what a profile must show of it, however the kernel's ticks fall.

require_relative "support"

# Works until that many samples are taken. Gives the least and the most that have the tags.
def count_tagged(samples, **tags)
  began = thread_time
  before = Inprof.stats[:samples]
  least = Inprof.tag(**tags) do
    first = Inprof.stats[:samples]
    burn_until_sampled(samples)
    Inprof.stats[:samples] - first
  end
  { least:, most: Inprof.stats[:samples] - before, cpu: thread_time - began }
end

# Works until the figures show more time, and so owe this thread nothing but the lag. Gives the time shown, and the
# most by which the sample that showed it lies back.
def settle
  looked = monotonic_time
  wanted = Inprof.stats[:cpu] + 0.0009
  loop do
    spin(10_000)
    now = monotonic_time
    shown = Inprof.stats[:cpu]
    return shown, monotonic_time - looked if shown >= wanted

    looked = now
  end
end

# Gives the time shown and the time spent, from sample to sample. No other thread may work.
def measure
  first, first_lag = settle
  began = thread_time
  yield
  last, lag = settle
  { shown: last - first, spent: thread_time - began, lag: first_lag + lag }
end
