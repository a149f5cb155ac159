# frozen_string_literal: true

# WAY [OUTPUT]: works, forks two children that work, and works again. Prints what each counted.

require "json"
require_relative "../accounts"

SAMPLES = Integer(ENV.fetch("SAMPLES_OF_WORK", "8"))

def work(name)
  return unless Inprof.running?

  $stdout.syswrite("#{JSON.generate(work: name, pid: Process.pid, **count_tagged(SAMPLES, work: name))}\n")
end

def by_fork(name)
  unless (pid = Process.fork)
    work(name)
    yield
  end
  raise "#{name} failed" unless Process.wait2(pid).last.success?
end

def running?(thread_id)
  File.read("/proc/self/task/#{thread_id}/stat").match?(/\) [RD] /)
rescue Errno::ENOENT, Errno::ESRCH
  false
end

# The kernel's thread works on after the join, and a sample of it would count towards the next work.
def by_thread(name)
  thread_id = Thread.new do
    Inprof.tag(origin: "forker") { by_fork(name) { exit!(0) } }
    Thread.current.native_thread_id
  end.value
  Thread.pass while running?(thread_id)
end

ways = {
  "_exit" => ->(name) { by_fork(name) { exit!(0) } },
  "exit" => ->(name) { by_fork(name) { exit } },
  "exec" => ->(name) { by_fork(name) { exec("/bin/true") } },
  "library" => ->(name) { Process.wait(fork { work(name) }) },
  "thread" => ->(name) { by_thread(name) }
}
Inprof.start(ARGV[1], rate: 1000)
work("before")
Inprof.tag(origin: "forker") { 2.times { |number| ways.fetch(ARGV[0]).call("child #{number}") } }
work("after")
