# frozen_string_literal: true

# Two threads each run a block, and the first to begin is the first to end.

require_relative "../support"

def work(step) = Inprof.tag(step:) { burn_until_sampled }

has_begun = Queue.new
first_has_ended = Queue.new
thread = nil
Inprof.run("first.inprof", rate: 1000) do
  work("early")
  thread = Thread.new do
    Inprof.run("second.inprof") do
      has_begun << true
      first_has_ended.pop
      work("late")
    end
  end
  has_begun.pop
  work("both")
end
first_has_ended << true
thread.join
raise "it still samples" if Inprof.running?
