# frozen_string_literal: true

# COUNT: uses that many tag values, and prints the resident bytes after each quarter of a million.

require "etc"
require "json"
require "inprof"

def resident = Integer(File.read("/proc/self/statm").split[1]) * Etc.sysconf(Etc::SC_PAGESIZE)

Inprof.start("out/", rate: 1000)
sizes = [resident]
(Integer(ARGV[0]) / 250_000).times do |round|
  250_000.times { |number| Inprof.tag(request: (round * 250_000) + number) { nil } }
  sizes << resident
end
puts JSON.generate(sizes)
