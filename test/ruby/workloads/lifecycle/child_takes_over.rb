# frozen_string_literal: true

# A forked child starts a sampling of its own.

require_relative "../support"

Inprof.start("parent.inprof")
fork do
  Inprof.start("child.inprof", rate: 500)
  burn_until_sampled
  exit!(!Inprof.stop.nil?)
end
exit Process.wait2.last.success? && Inprof.running?
