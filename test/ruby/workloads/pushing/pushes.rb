# frozen_string_literal: true

# Works a little, under three tags, for that many rounds or until the file `enough` exists.
# Usage: pushes.rb ROUNDS [exit|stop|kill|forks|daemon|outlived|exec]
# The options come from the environment. The first round is certain to be sampled, and adds the number of its
# samples to the file `samples`. Each round adds a byte to `rounds`. A daemon goes on until `daemon-enough` exists.

require "json"
require_relative "../support"

MOST_ROUNDS = 1500
ENDING = ARGV.fetch(1, "exit")
LONGEST = Hash.new(0)

def timed(name)
  began = monotonic_time
  yield
  LONGEST[name] = [LONGEST[name], monotonic_time - began].max
end

def fork_a_child = Process.wait(fork { Inprof.tag(route: "child") { burn_until_sampled } })

def routes(prefix) = %w[a b c].map { prefix + _1 }

def work_until_sampled(prefix)
  before = Inprof.stats[:samples]
  routes(prefix).each { |route| Inprof.tag(route:) { burn_until_sampled } }
  File.write("#{prefix}samples", "#{Inprof.stats[:samples] - before}\n", mode: "a")
end

def work(count, prefix = "")
  work_until_sampled(prefix)
  1.upto(count) do |round|
    timed(:fork) { fork_a_child } if ENDING == "forks"
    File.write("#{prefix}rounds", ".", mode: "a")
    break if round == count || File.exist?("#{prefix}enough")

    timed(:nap) { sleep 0.1 }
    routes(prefix).each { |route| Inprof.tag(route:) { burn(0.003) } }
  end
end

# The uploader knows of a child only once that is sampling.
def leave_a_survivor
  reader, writer = IO.pipe
  fork do
    [$stdout, $stderr].each { _1.reopen(File::NULL, "w") }
    writer.close
    work(MOST_ROUNDS, "daemon-")
  end
  writer.close
  reader.read
end

Inprof.start
Thread.new { sleep }
work(Integer(ARGV[0]))
case ENDING
when "kill" then Process.kill(:KILL, Process.pid)
when "exec" then exec(RbConfig.ruby, __FILE__, ARGV[0])
when "stop" then Inprof.stop
when "outlived" then leave_a_survivor
when "daemon"
  Process.daemon(true)
  work(MOST_ROUNDS, "daemon-")
end
children = File.read("/proc/thread-self/children").split
puts JSON.generate(longest: LONGEST, stats: Inprof.stats, children:, ended: monotonic_time)
