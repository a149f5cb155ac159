# frozen_string_literal: true

# compute|release: four threads work, with the GVL or without. Ruby switches them every 100 ms.

require "zlib"
require_relative "support"

DATA_TO_DEFLATE = Random.new(1).bytes(1 << 20)

def work(finish)
  Inprof.tag(work: ARGV[0]) do
    Thread.pass
    while monotonic_time < finish
      ARGV[0] == "release" ? Zlib.deflate(DATA_TO_DEFLATE) : spin(1000)
    end
  end
end

Inprof.start("profiles/", mode: :wall, rate: 500)
finish = monotonic_time + (ARGV[0] == "release" ? 1 : 2)
Array.new(4) { Thread.new { work(finish) } }.each(&:join)
