# frozen_string_literal: true

# Forks that many times amid busy threads. Prints what it holds, after a tenth and at the end.

require "zlib"
require_relative "../support"

def holdings
  GC.start
  [Dir.children("/proc/self/fd").size, File.read("/proc/self/timers").scan("ID:").size,
   File.readlines("/proc/self/maps").size, Integer(File.read("/proc/self/status")[/RssAnon:\s*(\d+)/, 1])]
end

# Garbage makes Ruby's heap grow to its working size, in any number of mappings. That must not pass for a leak.
def grow_heap
  pages = GC.stat(:heap_allocated_pages)
  GC.start
  collections = GC.count
  Object.new while GC.count == collections
  grow_heap if GC.stat(:heap_allocated_pages) > pages
end

NOISE = Random.bytes(10_000)

def take_turn = Inprof.tag(at: rand(100)) { Zlib.deflate(NOISE).clear }

Inprof.start(rate: 1000)
warm = Queue.new
2.times do
  Thread.new do
    warm << 10.times { take_turn }
    take_turn while sleep(0.002)
  end
  warm.pop
end
grow_heap
count = Integer(ARGV[0])
held = (1..count).filter_map do |number|
  raise "a child failed" unless Process.wait2(fork { exit!(Inprof.running?) }).last.success?

  holdings if [count / 10, count].include?(number)
end
p held
