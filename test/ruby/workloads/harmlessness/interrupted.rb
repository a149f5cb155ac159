# frozen_string_literal: true

# Interrupts a call of inprof at each line, call and return in turn, and prints what was left wrong.
#
#   interrupted.rb raise|kill|reenter CALL [STRIDE]
#
# To reenter is to call inprof from a trap. The call `first` is a process's first start. With a stride, only one
# event in so many is tried.
require "inprof"
require "json"

ACTION, CALL = ARGV
STRIDE = Integer(ARGV.fetch(2, 1))
OUTPUT = "out.inprof"
EVENTS = %i[line call return c_call c_return b_call b_return].freeze
Expired = Class.new(StandardError)

# Its to_s has a file of its own, so that it is interrupted too.
PRINTED = Object.new.tap { _1.instance_eval("def to_s = itself && 'printed'", "printed.rb") } # rubocop:disable Style/EvalWithLocation

def run = Inprof.run(OUTPUT, mode: "wall,alloc") { nil }

def use_tags
  Inprof.tag(key: PRINTED) { Inprof.carry { nil } }.call
  Inprof.tag_process(key: PRINTED) { nil }
end

CALLS = {
  "first" => -> { run }, "run" => -> { run }, "start" => -> { Inprof.start(OUTPUT) }, "stop" => -> { Inprof.stop },
  "snapshot" => -> { Inprof.snapshot }, "tags" => -> { use_tags }
}.freeze

trap("USR1") do
  raise Expired if ACTION == "raise"

  Inprof.snapshot if Inprof.running?
  Inprof.stop
  Inprof.start
  Inprof.stop
end

def interrupt = ACTION == "kill" ? Thread.current.kill : Process.kill("USR1", Process.pid)

# Gives where the interruption came, if it did, and whether it ended the call.
def call_interrupted_at(target)
  count = -1
  place = is_done = nil
  hook = TracePoint.new(*EVENTS) do |event|
    next if [__FILE__, "<internal:trace_point>"].include?(event.path) || (count += 1) != target

    place = "#{event.path}:#{event.lineno} #{event.event}"
    interrupt
  end
  work = proc do
    hook.enable
    CALLS.fetch(CALL).call
    is_done = true
  rescue Expired, Inprof::Error
    nil
  ensure
    hook.disable
  end
  ACTION == "kill" ? Thread.new(&work).join : work.call
  [place, !is_done]
end

def state
  { running: Inprof.running?, environment: ENV.to_h, tags: Inprof.current_tags,
    visibility: Kernel.public_instance_methods.sort }
end

def hooked?
  run
  [Kernel.instance_method(:exec), Process::Sys.method(:setresuid), Process.method(:_fork)].all?(&:source_location) &&
    trap("USR2", "DEFAULT")
end

# Gives nil if the call has no such event, and otherwise the faults.
def attempt(target)
  before = state
  Inprof.start(OUTPUT) if %w[stop snapshot].include?(CALL)
  place, is_ended = call_interrupted_at(target)
  Inprof.stop if CALL == "snapshot" || (CALL == "start" && !is_ended)
  faults = state.reject { |name, value| before[name] == value }.keys
  faults << "swallowed" unless is_ended || ACTION == "reenter"
  faults << "unwritten" if %w[stop snapshot].include?(CALL) && !File.exist?(OUTPUT)
  faults << "half hooked" if CALL == "first" && !hooked?
  Inprof.stop
  File.delete(OUTPUT) if File.exist?(OUTPUT) # rubocop:disable Lint/NonAtomicFileOperation
  place && (faults + Dir.children(".")).map { "#{place}: #{_1}" }
end

def attempt_in_child(target)
  IO.popen("-") do |child|
    next JSON.parse(child.read) if child

    $stdout.syswrite(JSON.generate(attempt(target)))
    exit!(0)
  end
end

Dir.mkdir("#{ACTION}-#{CALL}")
Dir.chdir("#{ACTION}-#{CALL}")
run unless CALL == "first"
results = 0.step(by: STRIDE).lazy.map { CALL == "first" ? attempt_in_child(_1) : attempt(_1) }.take_while(&:itself).to_a
puts JSON.generate(tried: results.size, faults: results.flatten)
