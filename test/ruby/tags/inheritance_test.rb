# frozen_string_literal: true

require "test_helper"

class InheritanceTest < InprofTest
  def test_a_fiber_inherits_from_its_creator_and_not_its_resumer
    fibers = [1, nil].map { |creator| Inprof.tag(creator:) { Fiber.new { Inprof.current_tags } } }
    assert_equal [{ "creator" => "1" }, {}], Inprof.tag(resumer: 1) { fibers.map(&:resume) }
  end

  def test_the_tags_of_a_fiber_are_its_own
    fiber = Fiber.new { Inprof.tag(inner: 1) { Fiber.yield || Inprof.current_tags } }
    fiber.resume
    assert_empty Inprof.current_tags
    assert_equal({ "inner" => "1" }, Inprof.tag(outer: 1) { fiber.resume })
  end

  def test_an_enumerator_inherits_at_its_first_next
    tags = Enumerator.produce { Inprof.current_tags }
    assert_equal [{ "call" => "1" }] * 2, ([1, 2].map { |call| Inprof.tag(call:) { tags.next } })
  end

  def test_a_new_thread_starts_untagged
    3.times { assert_empty Inprof.tag(a: 1) { Thread.new { Inprof.current_tags.tap { Inprof.tag(b: 1) } }.value } }
  end

  def test_async_tasks_inherit_and_are_sampled_apart
    load_async
    samples = sampled do
      Inprof.tag(request: 7) do
        Async { |parent| %w[a b].map { |name| parent.async { |task| take_turns(task, name) } }.each(&:wait) }.wait
      end
    end
    expected = %w[a b].map { |name| { "request" => "7", "task" => name } }
    assert_equal expected, samples.select { |s| s.stack.any? { |f| f.name == "Object#spin" } }.map(&:tags).uniq
  end

  def test_a_ractor_has_tags_of_its_own
    assert_equal "[[], [\"inner\"], [\"inner\"], true]\nstart inprof in the main Ractor\n", ruby(<<~RUBY)
      Warning[:experimental] = false
      def result(ractor) = ractor.respond_to?(:value) ? ractor.value : ractor.take
      def keys = Inprof.current_tags.keys
      Inprof.start(rate: 2000)
      Inprof.tag(outer: 1)
      p result(Ractor.new { [keys, *Inprof.tag(inner: 1) { [keys, Fiber.new { keys }.resume] }, Inprof.running?] })
      Inprof.stop
      puts result(Ractor.new { Inprof.start rescue $!.message })
    RUBY
  end

  private

  def load_async
    capture_io { require "async" }
  rescue LoadError
    skip "needs the async gem"
  end

  def take_turns(task, name)
    Inprof.tag(task: name) { 2.times { burn_until_sampled.then { task.yield } } }
  end
end
