# frozen_string_literal: true

# Defines classes, runs a method of each for 200 microseconds under a tag with its number, and drops it.
#
# Usage: short_lived_code.rb SAMPLES. Prints how many classes there were, and at how many addresses.

require_relative "../support"

def run_once(number)
  source = "#{"\n" * (number % 7)}class M#{number}; def f#{number}(finish)\nnil while monotonic_time < finish\nend end"
  RubyVM::InstructionSequence.compile(source, "#{number}.rb").eval
  klass = Object.send(:remove_const, "M#{number}")
  Inprof.tag(number:) { klass.new.send("f#{number}", monotonic_time + 2e-4) }
  Kernel.instance_method(:to_s).bind_call(klass)
end

GC.auto_compact = true
Inprof.start("profiles/", **FORCED)
addresses = []
samples = 0 # not counting those of the full collections
Helpers.begin_storm(30_000)
until samples >= Integer(ARGV[0]) && addresses.size - addresses.uniq.size >= 100
  samples -= Inprof.stats[:samples]
  250.times { addresses << run_once(addresses.size) }
  samples += Inprof.stats[:samples]
  (addresses.size % 1000).zero? ? GC.compact : GC.start
end
Helpers.end_storm
puts "#{addresses.size} #{addresses.uniq.size}"
