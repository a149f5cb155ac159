# frozen_string_literal: true

# Prints the milliseconds that processes.py compares: probe.rb fork|start on|off.

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)

what, mode = ARGV
begun = now
require "inprof/auto" if mode == "on"
if what == "start"
  puts now - begun
  exit
end

reader, writer = IO.pipe
rounds = Array.new(101) do
  begun = now
  fork do
    writer.puts now
    exit!(0)
  end
  returned = now
  Process.wait
  reaped = now
  [returned, Float(reader.gets), reaped].map { _1 - begun }
end
puts(rounds.transpose.map { _1.sort[50] })
