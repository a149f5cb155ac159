# frozen_string_literal: true

# One thread makes garbage while another compresses without the GVL. Prints the seconds that the
# first spent in full collections, and those for which it did not run.

require "zlib"
require_relative "../support"

KEPT = Array.new(200_000) { |number| [number.to_s] }.freeze
TEXT = Random.bytes(100_000).unpack1("H*").freeze

def litter = Array.new(1000) { "text" * 10 }

def compress = Zlib.deflate(TEXT)

def litter_until_collected(times)
  wanted = GC.count + times
  litter until GC.count >= wanted
end

def slowly_collect
  start = thread_time
  GC.start until thread_time - start > 0.1
  thread_time - start
end

# The second of them begins and ends while this thread waits.
def wait_for_two(calls) = calls.clear && 2.times { calls.pop }

def idle_time = monotonic_time - thread_time

Inprof.start("profiles/", timer: :thread, max_depth: 65_535)
done = false
calls = Queue.new
other = Thread.new { storm(200_000) { Inprof.tag(who: "other") { calls << compress until done } } }
wait_for_two(calls)
storm(200_000) do
  burn_until_sampled # The first sample weighs a whole period.
  idle = idle_time
  Inprof.tag(who: "litter") { litter_until_collected(3) }
  puts Inprof.tag(who: "collect") { Thread.pass || slowly_collect }, idle_time - idle
end
wait_for_two(calls)
done = true
other.join
