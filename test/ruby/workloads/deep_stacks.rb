# frozen_string_literal: true

# Wanders up and down a call graph in which each line of a method has a callee of its own, and between
# times does all that is known to upset a walk of Ruby's stack.
#
# Usage: deep_stacks.rb SAMPLES hostile|late_jit|step
#
# `at_N_WAY` runs at depth N and was called in that way, by the line of its caller that ends `# WAY`.
# A line that ends `# block` calls a block of its own method.

require_relative "support"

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

def method_source(depth, way, least, most)
  branches = CALLS.each_with_index.flat_map do |(callee, lines), index|
    ["when #{index}", *lines.map { |line| line.sub("NEXT", "at_#{depth + 1}_#{callee}") }]
  end
  body = ["case WAYS[@way = (@way + 1) % WAYS.size]", *branches, "end"]
  # Below `least` it always goes one deeper. Above, it does so once on average.
  body = ["while COINS[@coin = (@coin + 1) % COINS.size]", *body, "end"] if depth >= least
  ["def at_#{depth}_#{way}", *(body if depth < most), "end"]
end

def build(least, most)
  methods = (0..most).flat_map { |depth| CALLS.keys.flat_map { |way| method_source(depth, way, least, most) } }
  File.write("graph.rb", ["class Graph", *methods, "end"].join("\n"))
  load "./graph.rb"
  Graph.new.tap { |graph| %i[@way @coin].each { |name| graph.instance_variable_set(name, 0) } }
end

FAILURE = KeyError.new.tap { _1.set_backtrace([]) }

pick = Random.new(1)
COINS = (([true, false] * 50_000).shuffle(random: pick) + ([false] * 7)).freeze
WAYS = Array.new(100_003) { pick.rand(CALLS.size) }.freeze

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

# By time, or under a JIT nearly all samples would fall on the upsets. Returns how often it went down.
def wander_for(graph, seconds)
  deadline = thread_time + seconds
  descents = 0
  while thread_time < deadline
    wander(graph, 20)
    descents += 20
  end
  descents
end

# A JIT spends long on compiling the shallow methods, so samples alone do not fill the depths.
LEAST_DESCENTS = 3000

def main(samples, how)
  graph = how == "step" ? build(2, 5) : build(50, 200)
  if how == "step"
    wander(graph, 100) # so that a JIT has compiled some of it
    Inprof.start("profiles/", timer: :thread, max_depth: 65_535)
    Helpers.begin_stepping
  else
    GC.auto_compact = true
    Inprof.start("profiles/", rate: 10_000)
    RubyVM::YJIT.enable || abort("a JIT was on already") if how == "late_jit"
    yield
  end
  turn = descents = 0
  while Inprof.stats[:samples] < samples || (turn.positive? && descents < LEAST_DESCENTS)
    how == "step" ? wander(graph, 3) : descents += wander_for(graph, 0.01)
    how == "step" ? ESCAPE.call(1) : upset(turn += 1)
  end
  Helpers.end_stepping if how == "step"
end

main(Integer(ARGV[0]), ARGV[1]) do
  # Its stack is read without the GVL, while the other thread collects and compacts. Zlib would not
  # do: before 3.4 it touches its output without the GVL, which crashes Ruby beside a compaction.
  Thread.new do
    loop do
      Helpers.burn_in_user_code(500)
      sleep(0.001)
    end
  end
end
