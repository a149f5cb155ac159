# frozen_string_literal: true

require "test_helper"

class TagProcessTest < InprofTest
  def on_other_thread = burn_until_sampled

  # Gives the tags of the samples of a new thread, which has those of its own.
  def tags_elsewhere(own = {})
    samples = sampled { Thread.new { Inprof.tag(own) { on_other_thread } }.join }
    samples.select { |sample| sample.stack.any? { _1.name.end_with?("#on_other_thread") } }.map(&:tags).uniq
  end

  def test_every_thread_has_the_tags_beneath_its_own_until_the_block_ends
    result = Inprof.tag_process({ step: "join" }, tenant: "a") do
      assert_equal({ "step" => "join", "tenant" => "a" }, Inprof.current_tags)
      assert_equal [{ "step" => "join", "tenant" => "b" }], tags_elsewhere(tenant: "b")
      Inprof.tag_process(step: "sort") { tags_elsewhere }
    end
    assert_equal [{ "step" => "sort", "tenant" => "a" }], result
    assert_raises(RuntimeError) { Inprof.tag_process(step: "failed") { raise "failed" } }
    assert_equal [{}], tags_elsewhere
    assert_empty Inprof.current_tags
  end

  def test_two_fibers_that_disagree_give_others_no_value
    fibers = %w[a b].map { |tenant| Fiber.new { Inprof.tag_process(tenant:, step: "join") { Fiber.yield } } }
    fibers.each(&:resume)
    assert_equal [{ "step" => "join" }], tags_elsewhere
    fibers.first.resume
    assert_equal [{ "step" => "join", "tenant" => "b" }], tags_elsewhere
    fibers.last.resume
  end

  def test_a_scope_lasts_until_it_is_first_closed
    scope = Inprof.tag_process(step: "join")
    assert_equal [{ "step" => "join" }], tags_elsewhere
    2.times { scope.close }
    assert_equal [{}], tags_elsewhere
    assert_empty Inprof.current_tags
  end

  def test_the_block_of_an_abandoned_fiber_ends_when_that_is_collected
    Thread.new { Fiber.new { Inprof.tag_process(step: "abandoned") { Fiber.yield } }.resume }.join
    assert(20.times.any? { GC.start.then { tags_elsewhere == [{}] } })
  end
end
