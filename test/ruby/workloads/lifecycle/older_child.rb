# frozen_string_literal: true

# Prints how many are missed of three children that are older than start.
# The arguments are the option `subprocesses` and their command. Two work, and one of those ends.

require "inprof"

children = Array.new(3) { IO.popen(ARGV.drop(1), "r+") }
children.each(&:gets)
Inprof.start(subprocesses: ARGV.first == "true")
children.first(2).each do |child|
  child.puts "work"
  child.gets
end
early = Inprof.snapshot.stats[:missed]
children[1].close
puts "#{early} #{Inprof.stop.stats[:missed]}"
