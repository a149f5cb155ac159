# frozen_string_literal: true

# TAKER before|TIMER: takes SIGPROF before start, or while that timer samples. Prints what came of it.

require "json"
require_relative "../support"

calls = 0
take = {
  "handler" => -> { trap("PROF") { calls += 1 } },
  "c" => -> { Helpers.take_sigprof_from_c },
  "default" => -> { Signal.trap(:SIGPROF, "SYSTEM_DEFAULT") }
}.fetch(ARGV[0])

if ARGV[1] == "before"
  take.call
  begin
    Inprof.start
  rescue Inprof::Error => e
    refusal = e.message
  end
  Inprof.start(signal: "SIGSTKFLT", rate: 1000)
  burn_until_sampled
else
  Inprof.start(timer: ARGV[1], rate: 5000)
  burn_until_sampled
  take.call
  500.times { Inprof.running? ? burn(0.02) : break }
  burn(0.02)
end
puts JSON.generate(refusal:, calls:, running: Inprof.running?, stats: Inprof.stop.stats)
