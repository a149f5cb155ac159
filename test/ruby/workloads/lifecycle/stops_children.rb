# frozen_string_literal: true

# Stops while a child is sampled. Fails unless the child's sampling ends.

require_relative "../support"

Inprof.start
readable, writable = IO.pipe
fork do
  writable.puts Inprof.running?
  deadline = monotonic_time + 60
  sleep 0.01 while Inprof.running? && monotonic_time < deadline
  exit!(!Inprof.running?)
end
raise "the child is not sampled" unless readable.gets == "true\n"

Inprof.stop
exit Process.wait2.last.success?
