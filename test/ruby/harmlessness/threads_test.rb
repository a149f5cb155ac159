# frozen_string_literal: true

require "test_helper"

# Threads that the program has changed, and calls that it interrupts.
class ThreadsTest < InprofTest
  def test_a_subclass_is_never_asked_for_its_name
    worker = Class.new(Thread) { def name = raise("not yet") }
    older = worker.new { sleep }
    sampled { assert_equal :ran, worker.new { :ran }.value }
    older.kill.join
  end

  def test_a_thread_that_is_frozen_before_it_begins_is_sampled
    profile = Inprof.run(rate: 2000) { Thread.new { work("frozen") }.freeze.join }
    assert_equal ["frozen"], phases(profile)
  end

  def test_a_hook_may_tag_each_new_thread
    assert_equal %(["x"]\n), ruby(<<~RUBY)
      TracePoint.new(:thread_begin) { Inprof.tag(pool: "x") }.enable
      profile = Inprof.run(rate: 2000) { Thread.new { burn_until_sampled }.join }
      p profile.samples.filter_map { _1.tags["pool"] }.uniq
    RUBY
  end

  def test_a_trap_that_raises_leaves_no_block_sampling
    assert_equal "[false, false]\n", ruby(<<~RUBY)
      trap("USR1") { raise Interrupt }
      left = %i[register_thread after_start].map do |name|
        hook = TracePoint.new(name == :after_start ? :call : :c_call) { Process.kill("USR1", $$) if _1.method_id == name }
        hook.enable { Inprof.run { nil } }
      rescue Interrupt
        Inprof.running?.tap { Inprof.stop }
      end
      p left
    RUBY
  end

  def test_work_without_the_gvl_is_not_charged_to_later_code
    assert_in_delta 1, Float(ruby(<<~RUBY)), 0.2
      require "zlib"
      def plain = 20_000.times { nil }
      noise = Random.bytes(60_000)
      truth, weights = 0, []
      # The tolerance is four and a half deviations once the samples tell as much as 500 equal ones.
      until weights.any? && weights.sum**2 / weights.sum { _1**2 } >= 500
        abort "too few samples are being taken" if truth > 20
        profile = Inprof.run(rate: 4000) do
          collector = Thread.new { loop { GC.start || Thread.pass } }
          finish = truth + 0.05
          while truth < finish
            Zlib.deflate(noise)
            before = thread_time
            plain
            truth += thread_time - before
          end
          collector.kill.join
        end
        weights += profile.samples.select { |s| s.stack.any? { _1.name == "Object#plain" } }.map { _1.values[:cpu] / 1e9 }
      end
      p weights.sum / truth
    RUBY
  end

  def test_the_collector_knows_what_profiles_weigh
    Inprof.run("a.inprof", rate: 5000) { Inprof.tag(value: rand) { nil } until Inprof.stats[:samples] > 2000 }
    GC.start
    before = GC.stat(:malloc_increase_bytes)
    Inprof.load("a.inprof")
    assert_operator GC.stat(:malloc_increase_bytes) - before, :>, 20_000
  end
end
