# frozen_string_literal: true

# Ruby calls C calls Ruby calls C. Usage: native_chain.rb SAMPLES TURNS

require_relative "../support"
require "./chain"

SAMPLES = Integer(ARGV[0]) / 3
TURNS = Integer(ARGV[1])

def inner(turns) = Chain.spin(turns)

def outer(turns) = Chain.call { inner(turns) }

def turns
  wanted = Inprof.stats[:samples] + SAMPLES
  storm { (1 + (100_000 / TURNS)).times { outer(TURNS) } until Inprof.stats[:samples] >= wanted }
end

1000.times { outer(1) } # so that a JIT has compiled them
GC.disable # Samples in a collection are held, and those have no native frames.
Inprof.start("profiles/", native: true, **FORCED)
turns
Fiber.new { turns }.resume
Thread.new { turns }.join
