# frozen_string_literal: true

# TIMER [FORBIDDEN CALL]: closes every descriptor that Ruby lets it, and opens files of its own.

require "json"
require_relative "support"

forbid(ARGV.drop(1))
Inprof.start("out.inprof", timer: ARGV[0], rate: 1000)
burn_until_sampled
Inprof.snapshot

256.times do |descriptor|
  IO.for_fd(descriptor).close
rescue ArgumentError, Errno::EBADF
  next
end
Dir.mkdir("own")
own = Array.new(32) { |number| File.new("own/#{number}", "w+") }
burn_until_sampled(1)
began = thread_time
Inprof.tag(phase: "after") do
  burn(0.1)
  Inprof.snapshot
  burn(0.1)
  burn_until_sampled
end
cpu = thread_time - began
Inprof.stop

File.write("result.json", JSON.generate(cpu:, intact: own.all? { |file| File.identical?(file, file.path) }))
