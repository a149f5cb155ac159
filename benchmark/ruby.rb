# frozen_string_literal: true

# Measures inprof beside its floors, stackprof and plain Ruby.
#
#   ruby.rb [floor] [sample] [tag] [memory]
#
# Each figure is the median of pairs that are run one after the other, with the quartiles after it.

require "etc"
require "inprof"
require_relative "gaps"
require_relative "instruments"

# Both profilers use ITIMER_PROF, which fires on the kernel's tick. No tick is faster than this, so
# every tick brings a sample.
RATE = 1000
TURNS = 100_000
# In a gap of more nanoseconds than this, another process had the core.
PREEMPTED = 200_000
SAMPLE_ROWS = [
  ["pause for one sample, beside stackprof", %i[ours theirs], "1x"],
  ["the same, beside a tick with no profiler", %i[ours tick], ""],
  ["inprof's own thread for each sample, beside stackprof's pause", %i[own_thread theirs], ""]
].freeze

def quartiles(values) = [0.25, 0.5, 0.75].map { values.sort[((values.size - 1) * _1).round] }

def median(values) = quartiles(values)[1]

def row(what, pairs, unit, target, ratio: true)
  ours, theirs = pairs.transpose.map { format("%.1f #{unit}", median(_1)) }
  low, middle, high = quartiles(pairs.map { |a, b| ratio ? a / b : a - b })
  result = format(ratio ? "%.2fx (%.2f to %.2f)" : "%+.2f #{unit} (%.2f to %.2f)", middle, low, high)
  puts "| #{[what, ours, theirs, result, target].join(" | ")} |"
end

def pause_at(depth) = Gaps.at_depth(depth) { Instruments.median_gap(100) } / 1000.0

def pause_under(handler, depth)
  abort "cannot arm the handler" if Instruments.public_send(handler, RATE).zero?
  pause_at(depth).tap { Instruments.stop_handler }
end

def floor_round(depth)
  ours = nil
  Inprof.run(rate: RATE) do
    pause_at(depth) # names are copied at first sight, and a deep stack soon touches all of its ring
    ours = Inprof.tag(route: "/cart", tenant: "large") { pause_at(depth) }
  end
  [ours, pause_under(:start_bare_ruby_handler, depth), pause_under(:start_empty_handler, depth)]
end

def measure_floor
  { 60 => "1.2x", 500 => "2x" }.each do |depth, target|
    rounds = Array.new(21) { floor_round(depth) }
    row("pause at depth #{depth}, beside an empty handler", rounds.map { _1.values_at(0, 2) }, "µs", target)
    row("`rb_profile_frames` alone, beside the same", rounds.map { _1.values_at(1, 2) }, "µs", "")
  end
end

# Gives the microseconds that a sample costs the sampled thread, and those it costs inprof's own.
def inprof_sample
  gaps = nil
  stats = Inprof.run(rate: RATE, timer: :itimer) do
    gaps = Inprof.tag(route: "/cart", tenant: "large") { Gaps.spin_deep }
  end.stats
  [pause_in(gaps, stats[:samples]), stats[:overhead] * 1e6 / stats[:samples]]
end

def stackprof_sample
  gaps = nil
  results = StackProf.run(mode: :cpu, raw: true, interval: 1_000_000 / RATE) { gaps = Gaps.spin_deep }
  pause_in(gaps, results[:samples])
end

# Unless there were as many samples as ticks, some of these would be bare ticks.
def pause_in(gaps, samples = nil)
  ticks = Gaps.on_ticks(gaps)
  pauses = ticks.reject { _1 > PREEMPTED }
  throw :disturbed if pauses.size < 10 || (samples && (samples - ticks.size).abs > ticks.size * 0.15)
  median(pauses) / 1000.0
end

def sample_round
  ours, own_thread = inprof_sample
  { ours:, own_thread:, theirs: stackprof_sample, tick: pause_in(Gaps.spin_deep) }
end

def measure_sample
  require "stackprof"
  rounds = (1..42).lazy.filter_map { catch(:disturbed) { sample_round } }.first(21)
  return puts "| pause for one sample: the machine is too busy | | | | |" if rounds.size < 11

  SAMPLE_ROWS.each { |what, keys, target| row(what, rounds.map { _1.values_at(*keys) }, "µs", target) }
rescue LoadError
  puts "| pause for one sample: this Ruby has no stackprof | | | | |"
end

def plain_tag(tags)
  before = Thread.current[:tags]
  Thread.current[:tags] = before ? before.merge(tags) : tags
  yield
ensure
  Thread.current[:tags] = before
end

def nanoseconds_a_turn
  start = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)
  yield
  (Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond) - start).fdiv(TURNS)
end

def tag_cost(route)
  bare = nanoseconds_a_turn { TURNS.times { nil } }
  [nanoseconds_a_turn { TURNS.times { Inprof.tag(route:) { nil } } } - bare,
   nanoseconds_a_turn { TURNS.times { plain_tag(route:) { nil } } } - bare]
end

def measure_tag
  Inprof.run do
    # With an empty hash there, the helper merges every time.
    costs = plain_tag({}) { Array.new(31) { tag_cost("/cart") } }
    row("`Inprof.tag(route:) { }`, beside a plain helper", costs, "ns", "1x")
    costs = Inprof.tag(tenant: "large") { plain_tag(tenant: "large") { Array.new(31) { tag_cost("/cart") } } }
    row("the same, inside another tag", costs, "ns", "1x")
  end
end

def growth(*arguments) = Integer(IO.popen([RbConfig.ruby, "#{__dir__}/churn.rb", *arguments], &:read)) / 1024.0

def measure_memory
  pairs = Array.new(3) { [growth(RATE.to_s), growth] }
  row("growth over 3 million tag values and 75,000 classes, beside no profiler", pairs, "MiB", "level", ratio: false)
end

parts = %w[floor sample tag memory]
abort "usage: ruby.rb [#{parts.join("] [")}]" unless (ARGV - parts).empty?
$stdout.sync = true
puts "#{RUBY_DESCRIPTION}, #{Etc.nprocessors} cores", ""
puts "| | inprof | beside | result | target |", "| --- | --- | --- | --- | --- |"
(ARGV.empty? ? parts : ARGV).each { send("measure_#{_1}") }
