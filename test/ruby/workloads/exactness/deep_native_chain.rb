# frozen_string_literal: true

# Two calls through C, and then so much Ruby that no copy of the stack reaches back to them.
# Usage: deep_native_chain.rb DEPTH

require_relative "../support"
require "./chain"

def down(depth) = depth.zero? ? Chain.spin(5_000_000) : [0].sort_by { down(depth - 1) }

def outer = Chain.call { Chain.call { down(Integer(ARGV[0])) } }

Inprof.start("profiles/", native: true, **FORCED)
Fiber.new { storm(100_000) { outer until Inprof.stats[:samples] >= 300 } }.resume # Less of its stack is copied.
