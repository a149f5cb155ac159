# frozen_string_literal: true

# What the programs under test share.

require "inprof"

# The C functions of test/support/native, and of libc. Each runs without the GVL.
module Helpers
  SIGNATURES = {
    burn_in_user_code: [%i[long], :void],
    burn_in_kernel: [%i[long], :void],
    burn_on_native_thread: [%i[long int], :long],
    count_interrupted_sleeps: [%i[int], :int],
    exec_shell_from_c: [%i[voidp], :void],
    take_sigprof_from_c: [[], :void],
    forbid: [%i[voidp], :int],
    begin_burning_on_smallest_stack: [[], :void],
    end_burning_on_smallest_stack: [[], :void],
    burn_on_smallest_alternate_stack: [%i[long], :int],
    burn_in_a_handler: [%i[long], :void],
    burn_in_assembly: [%i[long], :void],
    count_changes_of_errno: [%i[long], :int],
    count_tries_of_a_timeout: [%i[int], :int],
    begin_storm: [%i[long], :void],
    end_storm: [[], :void],
    begin_stepping: [[], :void],
    end_stepping: [[], :void],
    exit: [%i[int], :void]
  }.freeze

  if ENV.key?("HELPERS")
    require "fiddle"
    LIBRARY = Fiddle.dlopen(ENV.fetch("HELPERS"))
    SIGNATURES.each do |name, (parameters, result)|
      function = Fiddle::Function.new(LIBRARY[name.to_s], parameters, result)
      define_singleton_method(name) { |*arguments| function.call(*arguments) }
    end
  end
end

def thread_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def monotonic_time = Process.clock_gettime(Process::CLOCK_MONOTONIC)

def spin(turns)
  turns -= 1 while turns.positive?
end

# Runs Ruby code until this thread has taken that much more CPU time.
def burn(seconds)
  finish = thread_time + seconds
  spin(5000) while thread_time < finish
end

# On a busy machine, a timer that follows the kernel's tick may miss any fixed span of work.
def burn_until_sampled(samples = 3)
  wanted = Inprof.stats[:samples] + samples
  deadline = monotonic_time + 60
  while Inprof.stats[:samples] < wanted
    raise "no samples are being taken" if monotonic_time > deadline

    spin(50_000)
  end
end

def forbid(calls)
  calls.each { |call| raise "cannot forbid #{call}" unless Helpers.forbid(call).zero? }
end

# For a storm or for stepping: large rings, and hardly a sample but those that they force.
FORCED = { timer: :thread, rate: 1, max_depth: 65_535 }.freeze

# Samples this thread after each pause of at most that length.
def storm(nanoseconds = 20_000)
  Helpers.begin_storm(nanoseconds)
  yield
ensure
  Helpers.end_storm
end
