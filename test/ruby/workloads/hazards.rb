# frozen_string_literal: true

# SCENARIO [ARGUMENT...]: runs one of these under the options of the environment, and prints JSON.

require "etc"
require "json"
require_relative "support"

def on_threads(count, &) = Array.new(count) { Thread.new(_1, &) }.each(&:join)

def process_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

def keep_busy
  2.times { Thread.new { loop { Inprof.tag(role: "busy") { Helpers.burn_in_user_code(200) || spin(500) } } } }
end

def holdings
  GC.start
  resident = Integer(File.read("/proc/self/statm").split[1]) * Etc.sysconf(Etc::SC_PAGESIZE)
  { maps: File.readlines("/proc/self/maps").size, descriptors: Dir.children("/proc/self/fd").size, memory: resident }
end

def starts_and_stops(rounds)
  keep_busy
  before = nil
  samples = Integer(rounds).times.sum do |turn|
    before = holdings if turn == 100
    GC.start if (turn % 100).zero?
    Inprof.start(timer: %i[auto thread itimer][turn % 3], mode: %i[cpu wall][turn % 2])
    Inprof.stop.stats[:samples]
  end
  { samples:, before:, after: holdings }
end

def odd = Helpers.burn_in_user_code(200)

def even = Helpers.burn_in_user_code(200)

def churn
  Inprof.start
  seen = Array.new(3) do
    100.times { on_threads(8) { _1.odd? ? Inprof.tag(kind: "odd") && odd : even } } # The scope is never closed.
    holdings
  end
  { before: seen.first, after: seen.last }
end

def overflow = overflow

def small_stacks
  Inprof.start
  on_threads(2) { Fiber.new { burn(0.1) }.resume }
  20.times do
    Fiber.new { overflow }.resume
  rescue SystemStackError
    nil
  end
  Helpers.burn_on_smallest_stack(600_000)
  { overflow: Helpers.burn_on_smallest_alternate_stack(200_000) }
end

# The limits do not apply to it. Each process becomes a user of its own, as some are shared.
def give_up_root
  return unless Process.euid.zero?

  Process::GID.change_privilege(100_000 + Process.pid)
  Process::UID.change_privilege(100_000 + Process.pid)
end

def under_limit(name, most)
  before = Process.getrlimit(name)
  Process.setrlimit(name, Integer(most), before.last)
  yield
ensure
  Process.setrlimit(name, *before)
end

def limited(name, most)
  give_up_root
  Inprof.start
  under_limit(name, most) { on_threads(8) { Helpers.burn_in_user_code(100_000) || sleep(0.6) } }
  {}
end

def starts_limited(name, most)
  give_up_root
  under_limit(name, most) { Inprof.start || burn_until_sampled }
  {}
rescue Inprof::Error => e
  { refusal: e.message }
end

def sandboxed(*calls)
  forbid(calls)
  Inprof.start
  Inprof.tag(role: "sandboxed") do
    on_threads(2) { burn(0.1) || sleep(0.05) }
    burn_until_sampled
  end
  {}
end

def fresh_threads_allocate
  Inprof.start
  %w[openssl zlib psych socket digest/sha2 ripper date stringio].each do |name|
    require name
    on_threads(20) { Array.new(2000) { "x" * 1000 } }
  end
  {}
end

def forks_amid_allocations
  keep_busy
  Inprof.start
  statuses = Array.new(100) do
    Array.new(4) { Thread.new { Array.new(20) { "x" * (1 << _1) } } }.each(&:join)
    Process.wait2(fork { burn(0.005).then { exit!(7) } })[1].exitstatus
  end
  { statuses: }
end

def large_forks
  ballast = "x" * (1 << 30)
  Inprof.start
  3.times do
    Process.wait(fork { exit!(0) })
    system("true", exception: true)
  end
  { size: ballast.size }
end

def calls_c(function, argument)
  keep_busy
  Inprof.start
  { result: Inprof.tag(role: "caller") { Helpers.public_send(function, Integer(argument)) } }
end

def descend(depth) = depth.zero? ? spin(100_000) : descend(depth - 1)

def deep_and_many
  cost = -> { -process_time + (on_threads(200) { descend(2000) } && process_time) }
  plain = cost.call
  Inprof.start
  { slowdown: cost.call / plain }
end

def own_thread_mask
  Inprof.start
  burn(0.05)
  { status: File.read("#{Dir["/proc/self/task/*"].find { File.read("#{_1}/comm") == "inprof\n" }}/status") }
end

FINALIZED = Queue.new

def litter = 500.times { ObjectSpace.define_finalizer(Object.new, FINALIZED.method(:push)) }

def collects_always
  Inprof.start
  on_threads(4) { 10.times { litter || GC.start } }
  GC.stress = true
  1.upto(10).zip(10.downto(1)) { |a, b| [a, b].map(&:to_s) }
  GC.stress = false
  3.times { GC.start || Thread.pass }
  { unfinalized: 20_000 - FINALIZED.size }
end

began = process_time
result = send(*ARGV)
cpu = process_time - began
Inprof.stop
puts JSON.generate(**result, stats: Inprof.stats, cpu:)
