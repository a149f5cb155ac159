# frozen_string_literal: true

# TIMER: C code sleeps 20,000 times beside a busy thread. Prints how many sleeps were cut short.

require "json"
require_relative "support"

done = false
Inprof.start(timer: ARGV[0], rate: 5000)
busy = Thread.new do
  until done
    burn(0.005)
    Helpers.burn_in_kernel(5000)
  end
end
interrupted = 0
# On a busy machine, one round may meet few of the kernel's ticks.
10.times do
  interrupted += Array.new(4) { Thread.new { Helpers.count_interrupted_sleeps(5000) } }.sum(&:value)
  break if Inprof.stats[:samples] > 30
end
done = true
busy.join
puts JSON.generate(interrupted:, samples: Inprof.stop.stats[:samples])
