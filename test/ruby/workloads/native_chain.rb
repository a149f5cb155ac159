# frozen_string_literal: true

# Ruby calls C calls Ruby calls C. Usage: native_chain.rb SECONDS TURNS

require_relative "support"
require "./chain"

SECONDS = Float(ARGV[0]) / 3
TURNS = Integer(ARGV[1])

def inner = Chain.spin(TURNS)

def outer = Chain.call { inner }

def turns
  finish = thread_time + SECONDS
  (1 + (100_000 / TURNS)).times { outer } while thread_time < finish
end

# So that a JIT has compiled them.
1000.times { Chain.call { Chain.spin(1) } }
12.times { outer }
GC.disable # Samples in a collection are held, and those have no native frames.
Inprof.start("profiles/", rate: 2000, native: true)
turns
Fiber.new { turns }.resume
Thread.new { turns }.join
