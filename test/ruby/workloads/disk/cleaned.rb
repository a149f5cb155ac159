# frozen_string_literal: true

# MODE COMMAND: runs the command twice amid busy threads, and prints the figures.

require "json"
require_relative "../support"

def work(phase)
  Inprof.tag(phase:) do
    Array.new(20_000, &:to_s) until Inprof.snapshot.samples.any? { _1.tags.value?(phase) }
  end
end

done = false
Inprof.start("out/", mode: ARGV[0], rate: 1000)
threads = Array.new(3) do
  Thread.new do
    until done
      Array.new(100, &:to_s)
      Thread.pass
    end
  end
end
%w[first second].each do |phase|
  work(phase)
  system(ARGV[1], exception: true)
end
work("last")
done = true
threads.each(&:join)
puts JSON.generate(profile: Inprof.stop.stats, stats: Inprof.stats)
