# frozen_string_literal: true

# Takes the steps that its arguments name, in order. `work` prints what relay.rb does.

require_relative "../support"

SLOWLY = 'echo {}; until [ -e ../go ]; do :; done; exec "$@"'

$stdout.sync = true

def work = burn_until_sampled

def count = Inprof.stats[:samples]

def counted_work
  before = count
  work
  puts %({"pid": #{Process.pid}, "least": 1, "most": #{count - before}})
end

def wait_aloud
  puts %({"waiter": #{Process.pid}})
  $stdin.sysread(1)
end

def until_stopped
  sleep 0.01 while Inprof.running?
  puts %({"running": false})
end

ARGV.each_with_index do |step, index|
  case step
  when "start" then Inprof.start
  when "work" then counted_work
  when "stop" then puts %({"stopped": #{Inprof.stop.stats[:processes]}})
  when "wait" then $stdin.sysread(1)
  when "die" then Process.kill(:KILL, Process.pid)
  when "fork_and_exit" then exit if fork
  when "fork_and_vanish" then exit!(0) if fork
  when "daemon" then Process.daemon(true, true)
  when "spawn_and_exit" then exit if spawn(RbConfig.ruby, __FILE__, *ARGV.drop(index + 1))
  when "spawn_and_go_on" then spawn(RbConfig.ruby, __FILE__, "work", "until_stopped")
  when "fork_a_waiter" then fork { wait_aloud }
  when "grow_old" then sleep 6
  when "exec_slowly" then exec("sh", "-c", SLOWLY, "-", RbConfig.ruby, __FILE__, *ARGV.drop(index + 1))
  when "exec_true" then exec("true")
  when "drop" then Process::Sys.setuid(65_534)
  when "until_stopped" then until_stopped
  end
end
