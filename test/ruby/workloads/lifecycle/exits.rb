# frozen_string_literal: true

# WAY TIMER [OUTPUT]: ends without a call of stop, while other threads are busy.

require_relative "../support"

def stay_busy
  loop do
    Inprof.tag(role: "daemon") do
      burn(0.0005)
      Helpers.burn_in_user_code(500)
    end
  end
end

def signal_self(name)
  Process.kill(name, Process.pid)
  sleep
end

ways = {
  "end" => -> {},
  "exit" => -> { exit(3) },
  "exception" => -> { raise "the end" },
  "_exit" => -> { exit!(4) },
  "c_exit" => -> { Helpers.exit(5) },
  "thread_exit" => -> { Thread.new { Process.exit!(6) }.join },
  "sigint" => -> { signal_self("INT") },
  "sigterm" => -> { signal_self("TERM") },
  "abort" => -> { signal_self("ABRT") }
}
way, timer, output = ARGV
Process.setrlimit(:CORE, 0)
trap("INT", "DEFAULT")
trap("ABRT", "SYSTEM_DEFAULT")
Inprof.start(output, timer:, rate: 5000)
Inprof.tag(role: "main") { burn_until_sampled }
2.times { Thread.new { stay_busy } }
Thread.pass
ways.fetch(way).call
