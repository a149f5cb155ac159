# frozen_string_literal: true

# Wanders up and down a call graph in which each line of a method has a callee of its own, and between
# times does all that is known to upset a walk of Ruby's stack.
#
# Usage: deep_stacks.rb SAMPLES timer|hostile|late_jit|step
#
# `at_N_WAY` runs at depth N and was called in that way, by the line of its caller that ends `# WAY`.
# A line that ends `# block` calls a block of its own method.

require_relative "../stepping"

CALLS = {
  plain: ["NEXT # plain"],
  keywords: ["NEXT(*[], **{}) # keywords"],
  sent: ["send(:NEXT) # sent"],
  object: ["method(:NEXT).call # object"],
  mapped: ["[1].map do # block", "NEXT # mapped", "end"],
  sorted: ["[1].sort_by do # block", "NEXT || 0 # sorted", "0", "end"],
  escaped: ["@kept = proc do # block", "NEXT # escaped", "end", "@kept.call # block"],
  thrown: ["catch(:out) do # block", "NEXT # thrown", "throw :out", "end"],
  # Not beside compaction, where these crash Ruby 3.1 even without inprof.
  raised: (["begin # block", "NEXT # raised", "raise FAILURE", "rescue KeyError # block", "nil", "end # block"] if
    ARGV[1] == "step")
}.compact.freeze

def method_source(depth, way, callees, least, most)
  branches = callees.each_with_index.flat_map do |callee, index|
    ["when #{index}", *CALLS[callee].map { |line| line.sub("NEXT", "at_#{depth + 1}_#{callee}") }]
  end
  body = ["case WAYS[@way = (@way + 1) % WAYS.size] % #{callees.size}", *branches, "end"]
  # Below `least` it always goes one deeper. Above, it does so until a coin says no.
  body = ["while COINS[@coin = (@coin + 1) % COINS.size]", *body, "end"] if depth >= least
  ["def at_#{depth}_#{way}", *(body if depth < most), "end"]
end

# Each depth has `width` of the ways.
def build(least, most, width = CALLS.size)
  ways = [[:plain]] + (0..most).map { |depth| CALLS.keys & CALLS.keys.sample(width, random: Random.new(depth)) }
  methods = (0..most).flat_map do |depth|
    ways[depth].flat_map { |way| method_source(depth, way, ways[depth + 1], least, most) }
  end
  File.write("graph.rb", ["class Graph", *methods, "end"].join("\n"))
  load "./graph.rb"
  Graph.new.tap { |graph| %i[@way @coin].each { |name| graph.instance_variable_set(name, 0) } }
end

FAILURE = KeyError.new.tap { _1.set_backtrace([]) }

pick = Random.new(1)
if ARGV[1] == "step" # A descent makes five calls, so a lap of three takes every way.
  COINS = [false, true, true, true, false, false].freeze
  WAYS = Array(0...CALLS.size).freeze
else # Every descent goes to the bottom by fits and starts, so that no depth is seldom seen.
  COINS = ([true, false] * 40).flat_map { |way| (([way] * 200) + ([!way] * 50)).shuffle(random: pick) }.freeze
  WAYS = Array.new(20_011) { pick.rand(CALLS.size) }.freeze
end

# Procs that escape from nested blocks outside any method make rb_profile_frames fault.
ESCAPE = lambda do |count|
  count.times { |a| [a].each { |b| [b].each { |c| proc { a + b + c }.call } } }
end

def overflow = overflow

def overflow_in_c = [1].each { overflow_in_c }

def upset(turn)
  ESCAPE.call(300)
  Class.new { def brief = Array.new(300) { "text" * 10 } }.new.brief
  GC.compact if turn % 40 == 5
  overflow if turn % 20 == 1
  overflow_in_c if turn % 20 == 2
rescue SystemStackError
  nil
end

def wander(graph, turns)
  graph.at_0_plain while (turns -= 1) >= 0
end

def wander_stepped(samples)
  graph = build(2, 5)
  step_through(samples) do
    wander(graph, 3)
    ESCAPE.call(1)
  end
end

LEAST_TURNS = 22 # so that each upset comes, and each overflow twice

# By samples, or under a JIT nearly all would fall on the upsets.
def wander_and_upset(graph, samples)
  (1..).each do |turn|
    break if turn > LEAST_TURNS && Inprof.stats[:samples] >= samples

    wanted = Inprof.stats[:samples] + 500
    wander(graph, 5) until Inprof.stats[:samples] >= wanted
    upset(turn)
  end
end

def jit? = ARGV[1] == "late_jit" || HAS_JIT

# YJIT's time to compile grows faster than the code, and is tens of seconds for all the ways.
def build_deep = build(50, 200, jit? ? 2 : CALLS.size)

def sampled(pause = 20_000, &) = ARGV[1] == "timer" ? yield : storm(pause, &)

def wander_sampled(graph, samples)
  # A JIT spends long on compiling the shallow methods, so those samples do not fill the depths.
  sampled(200_000) { wander(graph, 150) } if jit?
  sampled { wander_and_upset(graph, samples) }
end

# Its stack is read without the GVL, while the other thread collects and compacts. Zlib would not
# do: before 3.4 it touches its output without the GVL, which crashes Ruby beside a compaction.
def burn_beside(done)
  sampled { Helpers.burn_in_user_code(500) || sleep(0.001) until done.closed? }
end

def main(samples, how, &)
  return wander_stepped(samples) if how == "step"

  graph = build_deep
  GC.auto_compact = true
  Inprof.start("profiles/", **(how == "timer" ? { rate: 10_000 } : FORCED))
  RubyVM::YJIT.enable || abort("a JIT was on already") if how == "late_jit"
  done = Queue.new
  other = Thread.new(done, &)
  wander_sampled(graph, samples)
  done.close
  other.join
end

main(Integer(ARGV[0]), ARGV[1]) { |done| burn_beside(done) }
