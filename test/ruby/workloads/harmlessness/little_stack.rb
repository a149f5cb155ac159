# frozen_string_literal: true

# Makes each heavy call with little stack left, and prints the names of those that went wrong.
#
#   little_stack.rb small|deep
#
# `small` is at the end of a fiber's stack, and `deep` at the end of a thread's. From there a call is tried again
# one frame higher for as long as it raises SystemStackError.
require "inprof"
require "json"

def state = [Inprof.running?, ENV.to_h]

CHANGED = [] # rubocop:disable Style/MutableConstant

# Each level goes through C, so that it is the machine's stack which runs out.
def dive(running, call)
  [1].each { return [1].map { dive(running, call) }.first } # rubocop:disable Lint/UnreachableLoop
rescue SystemStackError
  CHANGED << call if Inprof.running? != running
  call.call
end

def cramped(&call)
  running = Inprof.running?
  ARGV[0] == "small" ? Fiber.new { dive(running, call) }.resume : Thread.new { dive(running, call) }.value
end

def in_child
  parent = Process.pid
  Process.wait2(cramped { (Process.pid == parent && Process._fork.nonzero?) || yield }).last.success?
end

before = state
cramped { Inprof.start("out.inprof", native: true, rate: 1000) }
1000.times.sum while Inprof.stats[:samples].zero?
results = {
  snapshot: cramped { Inprof.snapshot }.stats[:samples].positive?,
  stats: cramped { Inprof.stats }[:samples].positive?,
  slice: cramped { Inprof.run("run.html") { nil } },
  fork: in_child { exit!(Inprof.running?) },
  exec: in_child { exec("/bin/true") },
  stop: cramped { Inprof.stop }.stats[:samples].positive?,
  run: cramped { Inprof.run("run.html") { nil } },
  load: (profile = cramped { Inprof.load("out.inprof") }).stats[:samples].positive?,
  report: cramped { profile.report(tree: true) + profile.annotate },
  filter: cramped { profile.filter(depth: 3) },
  samples: cramped { profile.samples.to_a }.any?,
  diff: cramped { profile.diff(profile, output: "diff.html") },
  save: %w[html pb.gz].map { |suffix| cramped { profile.save("saved.#{suffix}") } },
  unchanged: CHANGED.empty? && state == before
}
$stdout.syswrite(JSON.generate(results.keys.reject { results[_1] }))
Inprof.start("exit.html", subprocesses: false)
cramped { exit!(0) }
