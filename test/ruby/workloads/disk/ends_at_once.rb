# frozen_string_literal: true

# WAY OUTPUT: prints its count of samples and its mappings, and ends without exit handlers.
#
# Before a `kill` it waits until a reader finds those samples, which it does nothing to bring about.

require "json"
require_relative "../support"

Inprof.start(ARGV[1], rate: 1000)
maps = File.read("/proc/self/maps")
burn_until_sampled(10)
samples = Inprof.stats[:samples]
$stdout.syswrite(JSON.generate(samples:, maps:))
exit!(0) if ARGV[0] == "exit"
exec("true") if ARGV[0] == "exec"
sleep 0.01 while Inprof.load(ARGV[1]).stats[:samples] < samples
Process.kill("KILL", Process.pid)
