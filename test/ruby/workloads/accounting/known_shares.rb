# frozen_string_literal: true

# Does four kinds of work at once, and prints the CPU seconds of each by its thread's own clock.
#
# Usage: known_shares.rb RATE SECONDS_EACH [FORBIDDEN_SYSTEM_CALL...]

require "etc"
require "json"
require "zlib"
require_relative "../support"

SECONDS = Float(ARGV[1])
NUMBERS = Array.new(200_000) { rand(1 << 30) }.freeze
TEXT = Random.bytes(400_000).unpack1("H*").freeze
TRUTH = {} # rubocop:disable Style/MutableConstant
IN_KERNEL = {} # rubocop:disable Style/MutableConstant

def for_a_while
  finish = thread_time + SECONDS
  yield while thread_time < finish
end

def interpreted
  for_a_while do
    count = 0
    count += 1 while count < 500_000
  end
end

def with_lock = for_a_while { NUMBERS.sort }

def without_lock = for_a_while { Zlib.deflate(TEXT) }

def sleeper
  sleep 0.05 until TRUTH.size == 3
end

def kernel_time = File.read("/proc/thread-self/stat").rpartition(")").last.split[12].to_f / Etc.sysconf(Etc::SC_CLK_TCK)

def measured(name)
  kernel_start = kernel_time
  start = thread_time
  send(name)
  TRUTH[name] = thread_time - start
  IN_KERNEL[name] = kernel_time - kernel_start
end

JSON.generate([]) # before the right to load it goes
Process::Sys.setuid(65_534) if Process.euid.zero?
forbid(ARGV.drop(2))

# These two are older than the sampling.
go = Queue.new
threads = %i[interpreted without_lock].map { |name| Thread.new { go.pop && measured(name) } }
Thread.pass until go.num_waiting == 2
Inprof.start(rate: Integer(ARGV[0]))
start = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
2.times { go << true }
threads << Thread.new { measured(:sleeper) }
measured(:with_lock)
threads.each(&:join)
process = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - start
Inprof.stop
puts JSON.generate({ truth: TRUTH, in_kernel: IN_KERNEL, process: })
