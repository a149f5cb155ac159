# frozen_string_literal: true

# Is sampled while it goes through 4 million tag values and 100,000 classes, each used once. Prints
# its resident memory in KiB after the first quarter and at the end.

require "inprof"

def churn(quarter)
  25_000.times do |number|
    handler = Class.new
    handler.class_eval("def call(id) = 40.times { Inprof.tag(request: id + _1) { nil } }", __FILE__, __LINE__)
    handler.new.call(((quarter * 25_000) + number) * 40)
  end
  GC.start
  File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1]
end

Inprof.run(rate: 1000) { puts Array.new(4) { churn(_1) }.values_at(0, -1) }
