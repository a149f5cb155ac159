# frozen_string_literal: true

# THREADS SECONDS [kill|off|standby]: threads wait in `idle`, in wall mode. Prints figures as JSON.

require "json"
require_relative "../support"

def idle = Inprof.tag(role: "idle") { sleep }

def figures
  { cpu: Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID),
    size: Dir["profiles/*.inprof"].sum { File.size(_1) },
    memory: File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i << 10 }
end

threads = Array.new(Integer(ARGV[0])) { Thread.new { idle } }
Thread.pass until threads.all?(&:stop?)
Inprof.start("profiles/", mode: :wall, standby: ARGV[2] == "standby") unless ARGV[2] == "off"
sleep 0.5
before = figures
sleep Float(ARGV[1])
puts JSON.generate([before, figures, Inprof.stats])
$stdout.flush
Process.kill(:KILL, Process.pid) if ARGV[2] == "kill"
