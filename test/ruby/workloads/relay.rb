# frozen_string_literal: true

# Knows nothing of inprof: works, prints its pid and CPU time, and then runs the command given.
#
#   relay.rb [spawn|system|exec COMMAND...]

require "shellwords"

SECONDS = Float(ENV.fetch("SECONDS_OF_WORK", "0.1"))

def thread_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def work
  start = thread_time
  20_000.times { nil } while thread_time < start + SECONDS
  thread_time - start
end

puts %({"pid": #{Process.pid}, "cpu": #{work}})
$stdout.flush
way, *command = ARGV
case way
when "spawn" then exit Process.wait2(spawn(*command)).last.success?
when "system" then exit system("#{command.shelljoin}; exit $?")
when "exec" then exec(*command)
end
