# frozen_string_literal: true

# TIMER [FORBIDDEN CALL]: closes every descriptor that Ruby lets it, and opens files of its own.

require "json"
require_relative "../accounts"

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
span = Inprof.tag(phase: "after") do
  measure do
    burn(0.1)
    Inprof.snapshot
    burn(0.1)
  end
end
Inprof.stop

File.write("result.json", JSON.generate(**span, intact: own.all? { |file| File.identical?(file, file.path) }))
