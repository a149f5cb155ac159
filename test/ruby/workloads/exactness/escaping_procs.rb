# frozen_string_literal: true

# Makes procs escape from nested blocks outside any method, without end, which faults rb_profile_frames.
#
# Usage: escaping_procs.rb SAMPLES [segfault]

require_relative "../support"

Inprof.start("profiles/", **FORCED)
Helpers.begin_storm(20_000)
until Inprof.stats[:samples] >= Integer(ARGV[0])
  1000.times { |a| [a].each { |b| [b].each { |c| proc { a + b + c }.call } } }
end
Helpers.end_storm
Fiddle::Pointer.new(8)[0] if ARGV[1]
