# frozen_string_literal: true

# FORBIDDEN CALL...: asks for the perf timer, and then for any. Prints what came of it.

require "json"
require_relative "../support"

forbid(ARGV)
begin
  Inprof.start(timer: "perf")
rescue Inprof::Error => e
  refusal = e.message
end
puts JSON.generate(refusal:, stats: Inprof.run(rate: 1000) { burn_until_sampled }.stats)
