# frozen_string_literal: true

# Keeps collections and a JIT's compiler, which take millions of steps, out of what is stepped.

require_relative "support"

HAS_JIT = RUBY_DESCRIPTION.include?("JIT")

# Starts inprof and steps through the block, again and again until that has given so many samples.
#
# A JIT compiles the way into a method once the interpreter has called it often enough. So the warm-up
# calls the block just as the stepping does, from methods that run once and are never compiled.
def step_through(samples, &)
  warm_up(&)
  GC.start
  GC.disable
  Inprof.start("profiles/", **FORCED)
  until Inprof.stats[:samples] >= samples
    Helpers.begin_stepping
    yield
    Helpers.end_stepping
  end
end

def warm_up(&)
  turns = 300
  yield while (turns -= 1) >= 0
  Helpers.end_stepping # so that Fiddle has nothing left to prepare
  interrupted(5000, &) if HAS_JIT
end

# A sample may queue a job, for which compiled code leaves for the interpreter. That then calls methods
# which only compiled code has called. A trap does the same.
def interrupted(times)
  alarm = Fiddle::Function.new(Helpers::LIBRARY["ualarm"], %i[int int], :int)
  trap("ALRM") { alarm.call(15, 0) if (times -= 1).positive? }
  alarm.call(15, 0)
  yield while times.positive?
end
