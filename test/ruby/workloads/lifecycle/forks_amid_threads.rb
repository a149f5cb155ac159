# frozen_string_literal: true

# Forks 100 times while threads come and go and take snapshots. Prints how many processes were seen.

require "inprof"

done = false
Inprof.start(rate: 5000)
churner = Thread.new { Thread.new { Inprof.snapshot }.join until done }
100.times do
  fork { exit!(Inprof.stats[:error].nil? && Inprof.running?) }
  raise "a child is not sampled" unless Process.wait2.last.success?
end
done = true
churner.join
puts Inprof.stop.stats[:processes]
