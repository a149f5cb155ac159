# frozen_string_literal: true

require "test_helper"

class CarryTest < InprofTest
  def test_it_runs_under_the_tags_of_its_making_any_number_of_times_on_any_thread
    carried = Inprof.tag(tenant: "a") { Inprof.tag(step: 1) { Inprof.carry { Inprof.current_tags } } }
    GC.start
    seen = [carried.call, Thread.new(&carried).value, Fiber.new(&carried).resume]
    assert_equal [{ "tenant" => "a", "step" => "1" }] * 3, seen
  end

  def test_nothing_of_the_caller_shows_through_and_the_caller_gets_its_tags_back
    untagged = Inprof.carry { Inprof.current_tags }
    leaky = Inprof.tag(tenant: "a") { Inprof.carry { Inprof.tag(open: 1).then { raise "failed" } } }
    Inprof.tag(route: "/") do
      assert_empty untagged.call
      assert_raises(RuntimeError) { leaky.call }
      assert_equal({ "route" => "/" }, Inprof.current_tags)
    end
    assert_empty Inprof.current_tags
  end

  def test_arguments_arrive_as_they_would_at_the_block
    assert_equal [[1, 2]], Inprof.carry { |*all| all }.call([1, 2])
    assert_equal 3, Inprof.carry { |left, right| left + right }.call([1, 2])
    carried = Inprof.carry { |hash, key:, &block| [hash, key, block.call] }
    assert_equal [{ a: 1 }, 2, 3], carried.call({ a: 1 }, key: 2) { 3 }
    assert_equal "A", Inprof.carry(&:upcase).call("a")
    assert_refused(ArgumentError, /needs a block/) { Inprof.carry }
  end

  def test_an_array_is_spread_over_optional_parameters_as_the_block_would_spread_it
    [proc { |left = 0, right = 0| [left, right] }, proc { |left, right, key: 0| [left, right + key] }].each do |work|
      assert_equal work.call([1, 2]), Inprof.carry(&work).call([1, 2])
    end
  end

  def tenant_a = spin(300)

  def tenant_b = spin(300)

  def test_samples_have_the_tags_of_the_job_that_was_running
    jobs = %w[a b].map { |name| Inprof.tag(tenant: name) { Inprof.carry(&method(:"tenant_#{name}")) } }
    samples = sampled { Thread.new { jobs.each(&:call) while Inprof.stats[:samples] < 40 }.join }
    pairs = samples.filter_map do |sample|
      tenant = sample.stack.filter_map { |frame| frame.name[/tenant_(.)\z/, 1] }.first
      [tenant, sample.tags["tenant"]] if tenant
    end
    refute_empty pairs
    assert_empty pairs - [%w[a a], %w[b b]]
  end

  def test_a_library_is_not_loaded_to_be_hooked_and_a_class_may_have_any_name
    File.write("late.rb", <<~RUBY)
      class ActionCable::Server::Base
        def setup_heartbeat_timer = Inprof.current_tags
      end
    RUBY
    File.write("early.rb", 'module ActionCable; module Server; autoload :Base, "./late"; end; end')
    source = <<~RUBY
      p defined?(Concurrent), $LOADED_FEATURES.grep(/late.rb/)
      Class.new(Class.new { def self.name = raise })
      p Inprof.tag(tenant: "a") { ActionCable::Server::Base.new.setup_heartbeat_timer }
    RUBY
    assert_equal "nil\n[]\n{}\n", Open3.capture2e(RUBY.first, "-r./early", *RUBY.drop(1), "-e", source).first
  end
end
