# frozen_string_literal: true

# Forks ROUNDS times WORKERS workers that each take SAMPLES. It prints how many they took, and ends
# when its input does. Workers leave by `exit` or `kill`, or `stay`. Under `start` they stay too,
# and each calls start for itself.

require_relative "../support"

ROUNDS, WORKERS, SAMPLES = ARGV.first(3).map(&:to_i)
ENDING = ARGV[3]
READER, WRITER = IO.pipe

def work
  Inprof.start if ENDING == "start"
  SAMPLES.times { |step| Inprof.tag(padding: format("%01000d", step)) { burn_until_sampled(1) } }
  WRITER.puts(Inprof.stats.then { _1[:samples] + _1[:lost][:max_size] })
  Process.kill(:KILL, Process.pid) if ENDING == "kill"
  $stdin.read unless ENDING == "exit"
  exit!(0)
end

Inprof.start unless ENDING == "start"
total = ROUNDS.times.sum do
  children = Array.new(WORKERS) { fork { work } }
  taken = children.sum { READER.gets.to_i }
  Process.waitall if %w[exit kill].include?(ENDING)
  taken
end
puts total
$stdout.flush
$stdin.read
Process.waitall
