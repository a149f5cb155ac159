# frozen_string_literal: true

# Threads without tags compact the heap, one after another, which moves their own fibers.

require_relative "../support"

def compact = GC.compact

GC.disable # Any other collection might come where a thread has no frame yet.
Inprof.start("profiles/", rate: 1000)
(1..).each do |turn|
  break if turn > 60 && Inprof.stats[:samples] >= 100

  litter = Array.new(5000) { Object.new }
  Thread.new { litter.clear && compact }.join
end
