# frozen_string_literal: true

# SEED EVENTS: three threads start, stop, run blocks, fork and take signals at random. The process's
# first start races with a fork too. It prints how many blocks have ended.

require "inprof"

SEED, EVENTS = ARGV.map { |number| Integer(number) }
BLOCKS = Queue.new

def tolerate(message)
  yield
rescue Inprof::Error => e
  raise unless e.message.include?(message)
end

def fail_to_exec
  exec("./missing")
rescue Errno::ENOENT
  nil
end

def fork_child(dice)
  pid = fork { act(dice, 3, 1) }
  raise "a child failed" unless Process.wait2(pid).last.success?
end

ACTIONS = {
  start: ->(dice, _) { tolerate("already started") { Inprof.start(mode: %w[cpu wall].sample(random: dice)) } },
  fork: ->(dice, depth) { fork_child(dice) if depth.zero? },
  run: lambda { |dice, depth|
    output = [nil, "a.inprof", "b.pb.gz", "out/"].sample(random: dice)
    BLOCKS << Inprof.run(output, rate: 1000) { act(dice, dice.rand(3), depth) }
  },
  exec: ->(*) { fail_to_exec },
  stop: ->(*) { Inprof.stop },
  stats: ->(*) { Inprof.stats },
  snapshot: ->(*) { tolerate("not running") { Inprof.snapshot } },
  signal: ->(*) { Process.kill(:USR1, Process.pid) }
}.freeze

def act(dice, count, depth)
  count.times { ACTIONS.fetch([*ACTIONS.keys, :run].sample(random: dice)).call(dice, depth) }
end

trap(:USR1) { nil }
environment = ENV.to_h
timers = File.read("/proc/self/timers") # Before 3.3, Ruby has one of its own.
%i[start fork run].each_with_index.map do |first, number|
  Thread.new(Random.new((SEED * 3) + number)) do |dice|
    ACTIONS.fetch(first).call(dice, 0)
    act(dice, EVENTS / 3, 0)
  end
end.each(&:join)
Inprof.stop
raise "it still samples" if Inprof.running?
raise "the environment has changed" unless ENV.to_h == environment
raise "a timer is left" unless File.read("/proc/self/timers").lines.size == timers.lines.size

puts BLOCKS.size
