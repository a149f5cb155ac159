# frozen_string_literal: true

require "test_helper"
require "json"

# Compiled code stores its line only when it calls out. No sample may show one that it has left.
class JitLinesTest < InprofTest
  JITS = %w[yjit zjit].select { IO.popen([RbConfig.ruby, "--#{_1}", "-v"], err: File::NULL, &:read)["+#{_1.upcase}"] }

  PROGRAM = <<~RUBY
    def score(rows)
      label = rows.size.to_s
      i = total = 0
      while i < rows.size
        total += rows[i] + (i & 7)
        i += 1
      end
      [label, total]
    end
    def lines(profile) = profile.samples.map { |sample| sample.stack.last(2).map { [_1.name, _1.line] } }
    def enough = Inprof.stats[:samples] >= 60
    rows = Array.new(200_000, 1)
    few = [1]
    300.times { score(few) }
    compiled = Inprof.run(rate: 2000) { score(rows) until enough }
    allocating = Inprof.run(mode: :alloc) { 2000.times { score(few) } until enough }
    Inprof.start(rate: 2000)
    until enough
      i = 0
      i += 1 while i < 200_000
    end
    interpreted = Inprof.stop
    require "json"
    puts JSON.generate([compiled, allocating, interpreted].map { lines(_1) })
  RUBY

  JITS.each do |jit|
    define_method(:"test_a_line_is_true_or_unknown_under_#{jit}") do
      compiled, allocating, interpreted = JSON.parse(ruby(PROGRAM, env: { "RUBYOPT" => "--#{jit}" }))
      scores = compiled.select { _1.last.first == "Object#score" }
      assert_equal [15], scores.map { _1.first.last }.uniq, "a caller's line is known"
      lines = scores.map { _1.last.last }
      assert_operator lines.count(2), :<=, 2, "the line before the loop takes next to no time"
      assert_operator lines.count(4), :<, lines.size / 2, "the loop's test is not where all the time goes"

      # Before 3.3, an allocation that ends its line cannot be told from one that begins the next.
      # Compiled code then has line 0, and a call that falls back to the interpreter has the true one.
      answers = RUBY_VERSION < "3.3" ? [[0], [8], [0, 8]] : [[8]]
      assert_includes answers, leaf_lines(allocating, "Object#score").uniq.sort - [2]
      assert_equal 20, leaf_lines(interpreted, "<main>").tally.max_by(&:last).first
    end
  end

  private

  def leaf_lines(samples, name) = samples.map(&:last).select { _1.first == name }.map(&:last)
end
