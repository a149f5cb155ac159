# frozen_string_literal: true

# Three kinds of work that share all their code but one frame, and cost 6:3:1.
module Work
  class << self
    def heavy = burn(0.030)

    def medium = burn(0.015)

    def light = burn(0.005)

    private

    # Gives "PID SECONDS", by the thread's own clock.
    def burn(seconds)
      start = clock
      while (spent = clock - start) < seconds
        turns = 20_000
        turns -= 1 while turns.positive?
        Thread.pass if rand(8).zero? # Ruby would otherwise finish each request before the next began
      end
      "#{Process.pid} #{spent}"
    end

    def clock = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
  end
end
