# frozen_string_literal: true

# Stops while a spawned child is sampled. Prints two variables that it changed while sampling.

require_relative "../support"

if ARGV == ["child"]
  puts Inprof.running? ? 1 : 0
  $stdout.flush
  deadline = monotonic_time + 60
  sleep 0.01 while Inprof.running? && monotonic_time < deadline
  exit !Inprof.running?
end

before = ENV.to_h
Inprof.start
during = ENV.to_h
IO.popen([RbConfig.ruby, __FILE__, "child"]) do |child|
  raise "the child is not sampled" unless child.gets == "1\n"

  Inprof.stop
end
raise "the child went on" unless Process.last_status.success?
raise "a late child is sampled" unless IO.popen([during, RbConfig.ruby, __FILE__, "child"], &:read) == "0\n"
raise "the environment differs" unless ENV.to_h == before

Inprof.start
ENV["PYTHONPATH"] = "first:#{ENV.fetch("PYTHONPATH")}"
ENV["RUBYOPT"] += " -w"
Inprof.stop
p ENV.values_at("PYTHONPATH", "RUBYOPT")
