# frozen_string_literal: true

# Starts no sampling: works, prints its pid and what it counted, and then runs the command given.
#
#   relay.rb [spawn|system|exec COMMAND...]

require "shellwords"

SAMPLES = Integer(ENV.fetch("SAMPLES_OF_WORK", "5"))
IS_LOADED = Object.const_defined?(:Inprof) # A require might do what the environment failed to.

def thread_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def count = IS_LOADED ? Inprof.stats[:samples] : 0

def work
  first = count
  20_000.times { nil } while IS_LOADED && Inprof.running? && count < first + SAMPLES
  count - first
end

began = thread_time
before = count
puts %({"pid": #{Process.pid}, "least": #{work}, "most": #{count - before}, "cpu": #{thread_time - began}})
$stdout.flush
way, *command = ARGV
case way
when "spawn" then exit Process.wait2(spawn(*command)).last.success?
when "system" then exit system("#{command.shelljoin}; exit $?")
when "exec" then exec(*command)
end
