# frozen_string_literal: true

# standby|sampling|plain [nobody]: a busy thread, a forked child and a spawned one, until EOF. Prints
# their pids when all are at work. A line `fork` adds a child, and `run` profiles a block.

require "rbconfig"
require_relative "../support"

$stdout.sync = true

def busily_spin = 10_000.times { Object.new }

def work(role)
  thread = Thread.new do
    Thread.current.name = "spinner"
    Inprof.tag(role:) { loop { busily_spin && sleep(0.002) } }
  end
  Thread.pass until thread.name
end

def serve(role, ready)
  parent = Process.ppid
  work(role)
  ready.puts
  sleep 0.05 while Process.ppid == parent
  exit!
end

def add_child(role)
  ours, theirs = IO.pipe
  pid = role == "fork" ? fork { serve(role, theirs) } : spawn(RbConfig.ruby, __FILE__, "spawned", out: theirs)
  ours.gets
  pid
end

serve("spawn", $stdout) if ARGV[0] == "spawned"
Inprof.start(standby: ARGV[0] == "standby", tags: { host: "here" }) unless ARGV[0] == "plain"
pids = ARGV[1] ? [] : [add_child("fork"), add_child("spawn")]
work("main")
Process::Sys.setuid(65_534) if ARGV[1]
puts [Process.pid, *pids].join(" ")
$stdin.each_line { |line| puts line == "fork\n" ? add_child("fork") : Inprof.run { sleep 0.1 }.stats[:processes] }
puts Inprof.stop&.stats&.fetch(:samples) || "None"
