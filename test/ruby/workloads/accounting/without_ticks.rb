# frozen_string_literal: true

# Works under tags while no tick signals it. Prints each route's seconds, true and seen.

require "json"
require_relative "../support"

SYS_TIMER_SETTIME = RUBY_PLATFORM.start_with?("x86_64") ? 223 : 110
TRUTH = Hash.new(0)

def work(route, seconds)
  before = thread_time
  burn(seconds)
  TRUTH[route] += thread_time - before
  sleep 0.0001
end

def fiber(route, seconds)
  Fiber.new do
    Inprof.tag(route:) do
      loop do
        work(route, seconds)
        Fiber.yield
      end
    end
  end
end

# Ruby has a timer of its own, on the monotonic clock.
def disarm_timers
  never = "\0" * 32
  File.read("/proc/self/timers").scan(/^ID: (\d+)\n(?:.*\n){2}ClockID: -/) do |(id)|
    syscall(SYS_TIMER_SETTIME, Integer(id), 0, [never].pack("p").unpack1("J"), 0)
  end
end

profile = Inprof.run(timer: :thread, rate: 1000) do
  disarm_timers
  40.times { Inprof.tag(route: "block") { work("block", 0.003) } }
  fibers = [fiber("first", 0.003), fiber("second", 0.005)]
  40.times { fibers.each(&:resume) }
end
seen = Hash.new(0)
profile.samples.each do |sample|
  next unless sample.tags.any? && sample.stack.last.name == "(between ticks)"

  seen[sample.tags["route"]] += sample.values[:cpu] / 1e9
end
puts JSON.generate(truth: TRUTH, seen:, tick: Process.clock_getres(Process::CLOCK_MONOTONIC_COARSE))
