# frozen_string_literal: true

# TIMER RATE SLEEPS: C code sleeps on four threads beside a busy one. Prints the EINTRs.

require "json"
require_relative "../support"

done = false
Inprof.start(timer: ARGV[0], rate: ARGV[1])
busy = Thread.new do
  until done
    burn(0.005)
    Helpers.burn_in_kernel(5000)
  end
end
interrupted = 0
loop do
  interrupted += Array.new(4) { Thread.new { Helpers.count_interrupted_sleeps(ARGV[2].to_i) } }.sum(&:value)
  break if Inprof.stats[:samples] > 30
end
done = true
busy.join
puts JSON.generate(interrupted:, samples: Inprof.stop.stats[:samples])
