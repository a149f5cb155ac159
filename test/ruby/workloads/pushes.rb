# frozen_string_literal: true

# Works a little, under three tags, until the file `enough` exists or the seconds are over.
# Usage: pushes.rb SECONDS [exit|stop|kill|forks|daemon|outlived|exec]
# The options come from the environment.

require "json"
require_relative "support"

SECONDS = Float(ARGV[0])
ENDING = ARGV.fetch(1, "exit")
LONGEST = Hash.new(0)

def timed(name)
  began = monotonic_time
  yield
  LONGEST[name] = [LONGEST[name], monotonic_time - began].max
end

def work(prefix = "")
  deadline = monotonic_time + SECONDS
  while monotonic_time < deadline && !File.exist?("enough")
    %w[a b c].each { |route| Inprof.tag(route: prefix + route) { burn(0.003) } }
    timed(:nap) { sleep 0.1 }
    timed(:fork) { Process.wait(fork { Inprof.tag(route: "child") { burn(0.01) } }) } if ENDING == "forks"
  end
end

Inprof.start
Thread.new { sleep }
work
case ENDING
when "kill" then Process.kill(:KILL, Process.pid)
when "exec" then exec(RbConfig.ruby, __FILE__, ARGV[0])
when "stop" then Inprof.stop
when "outlived"
  fork do
    [$stdout, $stderr].each { _1.reopen(File::NULL, "w") }
    work("daemon-")
  end
when "daemon"
  Process.daemon(true)
  work("daemon-")
end
children = File.read("/proc/thread-self/children").split
puts JSON.generate(longest: LONGEST, stats: Inprof.stats, children:, ended: monotonic_time)
