# frozen_string_literal: true

# TIMER ROUNDS: runs a busy shell in every way, and prints its statuses. Then becomes one.

require "English"
require "json"
require_relative "../support"

# It has to outlast a tick of the kernel's, for a timer that was left running to hit it.
SCRIPT = "i=0; while [ $i -lt 4000 ]; do i=$((i+1)); done; exit 7"
SHELL = ["/bin/sh", "-c", SCRIPT].freeze

def forked
  pid = fork do
    burn(0.002)
    yield
  end
  Process.wait(pid)
end

ways = {
  "exec" => -> { forked { exec(*SHELL) } },
  "Kernel.exec" => -> { forked { Kernel.exec(SCRIPT) } },
  "Process.exec" => -> { forked { Process.exec({ "PATH" => "/nowhere:/bin" }, "sh", "-c", SCRIPT, chdir: "/") } },
  "c_execve" => -> { forked { Helpers.exec_shell_from_c(SCRIPT) } },
  "system" => -> { system(*SHELL) },
  "spawn" => -> { Process.wait(spawn(*SHELL)) },
  "backticks" => -> { `#{SCRIPT}` },
  "popen" => -> { IO.popen(SHELL, &:read) }
}
timer, rounds = ARGV
ways.delete("c_execve") if timer == "itimer"
Inprof.start("out/", timer:, rate: 10_000)
statuses = ways.transform_values do |way|
  Array.new(Integer(rounds)) do
    way.call
    $CHILD_STATUS.exitstatus || -$CHILD_STATUS.termsig
  end
end
puts JSON.generate(statuses)
$stdout.flush
exec(*SHELL)
