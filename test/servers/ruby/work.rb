# frozen_string_literal: true

# Three kinds of work that share all their code but one frame, and cost 6:3:1.
module Work
  class << self
    def heavy = burn(0.012)

    def medium = burn(0.006)

    def light = burn(0.002)

    private

    # Gives "PID SECONDS", by the thread's own clock.
    def burn(seconds)
      start = clock
      burn_until_sampled_once
      while clock - start < seconds
        spin
        Thread.pass if rand(4).zero? # Ruby would otherwise finish each request before the next began
      end
      "#{Process.pid} #{clock - start}"
    end

    # A timer that follows the kernel's tick may miss all the work of a worker that gets little.
    # It asks only once, since `stats` also writes out the samples, which a worker must do unasked.
    def burn_until_sampled_once
      return if @sampled_pid == Process.pid

      @sampled_pid = Process.pid
      wanted = Inprof.stats[:samples] + 3
      spin while Inprof.running? && Inprof.stats[:samples] < wanted
    end

    def spin(turns = 20_000)
      turns -= 1 while turns.positive?
    end

    def clock = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
  end
end
