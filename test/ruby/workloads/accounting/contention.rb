# frozen_string_literal: true

# compute|release SECONDS: four threads work, with the GVL or without. Ruby switches them every
# 100 ms. Prints the share of their time for which they were blocked, by the kernel's books.

require "zlib"
require_relative "../support"

# Slow to deflate, and little comes out: the buffer for that grows under the GVL.
DATA_TO_DEFLATE = Random.new(1).bytes(3000).unpack1("B*")

# On a core, or in the queue for one.
def runnable_time = (File.read("/proc/thread-self/schedstat").split[1].to_i / 1e9) + thread_time

def work(seconds)
  runnable_before = runnable_time
  life = Inprof.tag(work: ARGV[0]) do
    start = monotonic_time
    Thread.pass
    ARGV[0] == "release" ? Zlib.deflate(DATA_TO_DEFLATE, 9) : spin(1000) while monotonic_time < start + seconds
    monotonic_time - start
  end
  [life, runnable_time - runnable_before]
end

Inprof.start("profiles/", mode: :wall, rate: 1000)
lives, runnable = Array.new(4) { Thread.new { work(Float(ARGV[1])) } }.map(&:value).transpose
puts 1 - (runnable.sum / lives.sum)
