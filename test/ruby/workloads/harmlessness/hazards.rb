# frozen_string_literal: true

# SCENARIO [ARGUMENT...]: runs one of these under the options of the environment, and prints JSON.

require "etc"
require "json"
require_relative "../accounts"

def on_threads(count, &) = Array.new(count) { Thread.new(_1, &) }.each(&:join)

# They work one at a time, and none ends before the last has worked.
def measure_on_nested_threads(count, seconds)
  return { shown: 0, spent: 0, lag: 0 } if count.zero?

  Thread.new do
    span = measure { Helpers.burn_in_user_code((seconds * 1e6).round) }
    span.merge(measure_on_nested_threads(count - 1, seconds)) { |_, own, later| own + later }
  end.value
end

def samples = Inprof.stats[:samples]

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
  taken = Integer(rounds).times.sum do |turn|
    before = holdings if turn == 100
    GC.start if (turn % 100).zero?
    Inprof.start(timer: %i[auto thread itimer][turn % 3], mode: %i[cpu wall][turn % 2])
    burn_until_sampled(1) if (turn % 50).zero?
    Inprof.stop.stats[:samples]
  end
  { samples: taken, before:, after: holdings }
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

# For 101 samples and 60 ms of sampled work: in wall mode, a wait gives samples too.
def keep_at
  wanted = samples + 101
  shown = Inprof.stats[:cpu] + 0.06
  results = []
  results << yield while samples < wanted || Inprof.stats[:cpu] < shown
  results
end

def burn_on_smallest_stack
  Helpers.begin_burning_on_smallest_stack
  Inprof.snapshot # It has the new thread found.
  keep_at { sleep 0.02 }
  Helpers.end_burning_on_smallest_stack
end

def small_stacks
  Inprof.start
  on_threads(2) { keep_at { Fiber.new { burn(0.005) }.resume } }
  20.times do
    Fiber.new { overflow }.resume
  rescue SystemStackError
    nil
  end
  burn_on_smallest_stack
  { overflow: keep_at { Helpers.burn_on_smallest_alternate_stack(20_000) }.sum }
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
  settle
  under_limit(name, most) { measure_on_nested_threads(3, 0.1) }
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
  Inprof.tag(role: "sandboxed") { burn_until_sampled }
  settle
  measure_on_nested_threads(2, 0.04)
end

def allocate_on_threads = on_threads(20) { Array.new(2000) { "x" * 1000 } }

def fresh_threads_allocate
  Inprof.start
  %w[openssl zlib psych socket digest/sha2 ripper date stringio].each do |name|
    require name
    allocate_on_threads
  end
  allocate_on_threads until samples > 100
  {}
end

def forks_amid_allocations(forks)
  keep_busy
  Inprof.start
  statuses = Array.new(Integer(forks)) do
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

def count_of_caller = Inprof.snapshot.samples.sum { |sample| sample.tags.key?("caller") ? 1 : 0 }

def calls_c(function, argument, wanted)
  keep_busy
  Inprof.start
  results = []
  while results.empty? || count_of_caller < Integer(wanted)
    results << Inprof.tag(caller: "yes") { Helpers.public_send(function, Integer(argument)) }
  end
  { results: }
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
  Inprof.snapshot # It waits for a pass of that thread.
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
