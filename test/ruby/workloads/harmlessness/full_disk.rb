# frozen_string_literal: true

# Samples while no file may grow, and again once they may. Prints the figures and the time.

require "json"
require_relative "../accounts"

trap("XFSZ", "SYSTEM_DEFAULT")
soft, hard = Process.getrlimit(:FSIZE)
Inprof.start("out/", rate: 1000, timer: :thread) # Its weights are read off the clock.
span = measure do
  { before: soft, full: 1, after: soft }.each do |phase, size|
    Process.setrlimit(:FSIZE, size, hard)
    Inprof.tag(phase:) { burn_until_sampled(10) }
    Inprof.snapshot
  end
end
Inprof.stop
puts JSON.generate(stats: Inprof.stats, **span)
