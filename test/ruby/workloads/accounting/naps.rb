# frozen_string_literal: true

# Short-lived threads and fibers nap for microseconds, at the end of one short-lived chain of calls or
# another, while the heap is compacted.
#
# Usage: naps.rb SAMPLES. `link_K_N` is at depth N of chain K, and runs under the tag chain=K.

require_relative "../support"

NUMBERS = Queue.new(0..100_000)

def chain(number)
  depth = 20 + (number % 200)
  links = Array.new(depth) { "def link_#{number}_#{_1} = link_#{number}_#{_1 + 1}" }
  links << "def link_#{number}_#{depth} = sleep(#{(number % 7 * 2e-5) + 1e-6})"
  links = Class.new { class_eval(links.join("\n")) }.new
  Fiber.new { loop { Fiber.yield Inprof.tag(chain: number) { links.send(:"link_#{number}_0") } } }
end

def nap
  chains = [chain(NUMBERS.pop), chain(NUMBERS.pop)]
  100.times { chains.each(&:resume) }
end

def spawn_nappers
  (1..).each do |turn|
    break if Inprof.stats[:samples] >= Integer(ARGV[0])

    Thread.new { nap }.join
    GC.compact if (turn % 5).zero?
  end
end

Inprof.start("profiles/", mode: :wall, rate: 5000)
other = Thread.new { spawn_nappers }
spawn_nappers
other.join
