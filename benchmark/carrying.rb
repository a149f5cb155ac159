# frozen_string_literal: true

# What carrying tags adds to a job of concurrent-ruby's: a pool with the hook and one without, in turns.

require "concurrent"
require "inprof"

JOBS = 2000
TURNS = 41

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)

# Gives the nanoseconds of the submitter and of the worker, for each job. The worker is held until all are posted.
def measure(pool)
  gate = Queue.new
  clocks = Queue.new
  pool.post { gate.pop.then { clocks << cpu_time } }
  start = cpu_time
  JOBS.times { pool.post { nil } }
  posting = cpu_time - start
  pool.post { clocks << cpu_time }
  gate << true
  first, last = Array.new(2) { clocks.pop }
  [posting, last - first].map { |time| time.fdiv(JOBS) }
end

def medians(rows) = rows.transpose.map { |column| column.sort[column.size / 2] / 1000 }

pools = Array.new(2) { Concurrent::FixedThreadPool.new(1) }
pools.first.define_singleton_method(:ns_execute, pools.first.method(:ns_execute).super_method.unbind)
turns = Inprof.tag(route: "/cart", tenant: 7) do
  Array.new(TURNS) { pools.map { |pool| measure(pool) } }
end
plain, carrying = turns.transpose.map { |rows| medians(rows) }

puts "µs of CPU for each job, on Ruby #{RUBY_VERSION} with concurrent-ruby #{Concurrent::VERSION}"
puts "           plain  carrying     added"
%w[post worker].zip(plain, carrying) do |name, without, with|
  puts format("%<name>-6s %<without>9.2f %<with>9.2f %<added>9.2f", name:, without:, with:, added: with - without)
end
puts "The target is at most 5 µs added to a post."
