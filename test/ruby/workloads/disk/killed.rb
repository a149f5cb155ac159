# frozen_string_literal: true

# THREADS OUTPUT [FORBIDDEN CALL]: works in tagged steps until SIGKILL.
#
# Prints `THREAD STEP TIME` as each step ends, and last of all the time of the kill.

require_relative "../support"

module Shop
  class Cart
    # Each step runs new code, so that there are names to settle up to the end.
    def renew
      self.class.class_eval <<~RUBY, __FILE__, __LINE__ + 1
        def total = Helpers.burn_in_user_code(5000)
      RUBY
      self
    end
  end
end

UNDER_WAY = Queue.new

def work(worker, pause)
  0.step do |step|
    Inprof.tag(worker:, step:) { Shop::Cart.new.renew.total }
    $stdout.syswrite("#{worker} #{step} #{Time.now.to_f}\n")
    UNDER_WAY << worker if step == 5
    sleep pause
  end
end

threads = Integer(ARGV[0])
forbid(ARGV.drop(2))
Inprof.start(ARGV[1], rate: 1000)
threads.times { |number| Thread.new { work(number, 0.002 * threads) } }
sleep rand(0.4..0.5)
threads.times { UNDER_WAY.pop }
$stdout.syswrite("#{Time.now.to_f}\n")
Process.kill("KILL", Process.pid)
