# frozen_string_literal: true

# One thread makes garbage while another compresses without the GVL. Prints the seconds spent in GC.

require "zlib"
require_relative "support"

KEPT = Array.new(200_000) { |number| [number.to_s] }.freeze
TEXT = Random.bytes(400_000).unpack1("H*").freeze

def litter = Array.new(1000) { "text" * 10 }

def compress = Zlib.deflate(TEXT)

# Long enough that a tenth of it outweighs a few of the kernel's ticks.
def slowly_collect
  start = thread_time
  25.times { GC.start }
  thread_time - start
end

Inprof.start("profiles/", rate: 1000)
done = false
other = Thread.new { Inprof.tag(who: "other") { compress until done } }
Inprof.tag(who: "litter") { 1500.times { litter } }
puts Inprof.tag(who: "collect") { Thread.pass || slowly_collect }
sleep 0.1
done = true
other.join
