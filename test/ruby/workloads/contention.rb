# frozen_string_literal: true

# compute|release: four threads work, with the GVL or without. Ruby switches them every 100 ms.

require "zlib"
require_relative "support"

# Slow to deflate, and little comes out: the buffer for that grows under the GVL.
DATA_TO_DEFLATE = Random.new(1).bytes(8000).unpack1("B*")

def work(finish)
  Inprof.tag(work: ARGV[0]) do
    Thread.pass
    ARGV[0] == "release" ? Zlib.deflate(DATA_TO_DEFLATE, 9) : spin(1000) while monotonic_time < finish
  end
end

Inprof.start("profiles/", mode: :wall, rate: 500)
finish = monotonic_time + (ARGV[0] == "release" ? 1 : 2)
Array.new(4) { Thread.new { work(finish) } }.each(&:join)
