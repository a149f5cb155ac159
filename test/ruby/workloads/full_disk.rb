# frozen_string_literal: true

# Samples while no file may grow, and again once they may. Prints the figures and its CPU time.

require "json"
require_relative "support"

trap("XFSZ", "SYSTEM_DEFAULT")
soft, hard = Process.getrlimit(:FSIZE)
Inprof.start("out/", rate: 1000)
began = thread_time
{ before: soft, full: 1, after: soft }.each do |phase, size|
  Process.setrlimit(:FSIZE, size, hard)
  Inprof.tag(phase:) { burn(0.1) }
  Inprof.snapshot
end
cpu = thread_time - began
Inprof.stop
puts JSON.generate(stats: Inprof.stats, cpu:)
