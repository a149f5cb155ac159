# frozen_string_literal: true

# DRIVER SAMPLES: does a bit of everything until it has had that many. See test/soak/soak.py.

require "json"
require_relative "../support"

DRIVER = ARGV[0]
WANTED = Integer(ARGV[1])
NUMBERS = [0] # rubocop:disable Style/MutableConstant

def descend(depth)
  raise KeyError if depth.zero?

  (depth % 4).zero? ? [depth - 1].sort_by { descend(_1) } : descend(depth - 1)
end

def fibers
  all = Array.new(3) { |number| Fiber.new { Inprof.tag(task: number) { Fiber.yield } } }
  2.times { all.each(&:resume) }
  (1..3).each.then { [_1.next, _1.next] }
end

def work
  number = NUMBERS[0] += 1
  Inprof.tag(request: number) do
    descend(number % 40)
  rescue KeyError
    Class.new { def brief = Array.new(50) { |n| proc { [n] }.call } }.new.brief
  end
end

def taken = Inprof.stats.then { _1[:samples] + _1[:lost][:max_size] }

def memory
  GC.compact
  File.read("/proc/self/smaps")
end

def turn
  (DRIVER == "step" ? 2 : 30).times { work }
  fibers
  Thread.new { work }.join unless DRIVER == "step" # It would inherit the trap, with its signals blocked.
end

def work_until(samples)
  Helpers.begin_storm(25_000) if DRIVER == "storm"
  Helpers.begin_stepping if DRIVER == "step"
  turn while taken < samples
  Helpers.end_storm if DRIVER == "storm"
  Helpers.end_stepping if DRIVER == "step"
  memory
end

100.times { turn } # so that the heap has its size
Inprof.start
early = work_until(WANTED / 3)
late = work_until(WANTED)
puts JSON.generate(samples: taken, early:, late:, stats: Inprof.stats)
