# frozen_string_literal: true

# What carrying tags adds to a job of concurrent-ruby's: the same pool with and without the hook, in turns.

require "concurrent"
require "inprof"

JOBS = 2000
TURNS = 41

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)

# Gives the nanoseconds of the submitter and of the worker, for each job. The worker is held until all are posted.
def measure(pool, method)
  gate = Queue.new
  clocks = Queue.new
  pool.post { gate.pop.then { clocks << cpu_time } }
  start = cpu_time
  JOBS.times { pool.public_send(method) { nil } }
  posting = cpu_time - start
  pool.post { clocks << cpu_time }
  gate << true
  first, last = Array.new(2) { clocks.pop }
  [posting, last - first].map { |time| time.fdiv(JOBS) }
end

def medians(rows) = rows.transpose.map { |column| column.sort[column.size / 2] / 1000 }

pool = Concurrent::FixedThreadPool.new(1)
pool.define_singleton_method(:plain_post, pool.method(:post).super_method)
turns = Inprof.tag(route: "/cart", tenant: 7) do
  Array.new(TURNS) { %i[plain_post post].map { |method| measure(pool, method) } }
end
plain, carrying = turns.transpose.map { |rows| medians(rows) }

puts "µs of CPU for each job, on Ruby #{RUBY_VERSION} with concurrent-ruby #{Concurrent::VERSION}"
puts "           plain  carrying     added"
%w[post worker].zip(plain, carrying) do |name, without, with|
  puts format("%<name>-6s %<without>9.2f %<with>9.2f %<added>9.2f", name:, without:, with:, added: with - without)
end
