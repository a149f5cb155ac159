# frozen_string_literal: true

require "test_helper"

class SamplingTest < InprofTest
  def test_start_and_stop
    assert_nil Inprof.stop
    assert_nil Inprof.start(rate: 2000)
    assert_predicate Inprof, :running?
    work("only")
    assert_equal ["only"], phases(Inprof.stop)
    refute_predicate Inprof, :running?
    assert_equal 2000, Inprof.stats[:requested_rate]
    assert_empty Dir.children(".")
  end

  def test_a_second_start_is_an_error
    Inprof.start
    assert_refused(Inprof::Error, /already/) { Inprof.start }
    assert_predicate Inprof, :running?
  end

  def test_snapshot_does_not_stop
    assert_raises(Inprof::Error) { Inprof.snapshot }
    Inprof.start(rate: 2000)
    work("first")
    snapshot = Inprof.snapshot
    work("second")
    assert_equal [%w[first], %w[first second]], [phases(snapshot), phases(Inprof.stop)]
  end

  def test_run_stops_and_saves_however_the_block_ends
    assert_raises(KeyError) { Inprof.run("raised.inprof") { raise KeyError } }
    catch(:out) { Inprof.run(output: "thrown.inprof") { throw :out } }
    Thread.new { Inprof.run(Pathname("killed.inprof")) { Thread.current.kill } }.join
    refute_predicate Inprof, :running?
    assert_equal %w[killed.inprof raised.inprof thrown.inprof], Dir.children(".").sort
  end

  def test_run_that_is_interrupted_as_it_begins_leaves_nothing_running
    trace = TracePoint.new(:c_return) { |call| Thread.current.raise(KeyError) if call.method_id == :register_thread }
    assert_raises(KeyError) { trace.enable { Inprof.run { nil } } }
    refute_predicate Inprof, :running?
  end

  def test_run_inside_sampling_gives_a_slice
    Inprof.start(rate: 2000)
    work("before")
    slice = Inprof.run("slice.inprof", rate: 1) { work("inside") }
    work("after")
    assert_equal [%w[inside]] * 2, [phases(slice), phases(Inprof.load("slice.inprof"))]
    assert_equal %w[before inside after], phases(Inprof.stop)
  end

  def test_run_leaves_alone_a_sampling_that_began_meanwhile
    assert_nil(Inprof.run { Inprof.stop && Inprof.start(rate: 2000) })
    work("after")
    assert_equal ["after"], phases(Inprof.stop)
  end

  def test_a_keyword_beats_the_environment
    assert_equal "[7, 9]\n", ruby(<<~RUBY, env: { "INPROF_RATE" => "7" })
      p [nil, 9].map { |rate| Inprof.run(rate:) {}.stats[:requested_rate] }
    RUBY
  end

  def test_options_take_symbols_and_booleans
    profile = Inprof.run(mode: :cpu, timer: :thread, signal: :SIGURG, subprocesses: false, tags: "a=b") { nil }
    assert_equal "thread", profile.stats[:timer]
  end

  def test_bad_options
    {
      { rate: 0 } => /10,?000/, { rate: 1.5 } => /rate/, { rat: 1 } => /rat.*rate/m, { timer: :sundial } => /perf/,
      { mode: :heap } => /cpu/, { output: 7 } => /output/, { output: "a.txt" } => /pb\.gz/, { tags: [] } => /tags/,
      { output: "a\0" } => /nul/i, { signal: "KILL" } => /SIGPROF/, { tags: { pid: 1 } } => /pid/
    }.each do |options, message|
      assert_refused(ArgumentError, message) { Inprof.start(**options) }
      assert_refused(ArgumentError, message) { Inprof.run(**options) { flunk } }
    end
    assert_refused(ArgumentError, /block/) { Inprof.run }
    assert_refused(Inprof::Error, %r{no/a\.inprof}) { Inprof.start("no/a.inprof") }
    refute_predicate Inprof, :running?
  end

  def test_the_options_of_stackprof_name_ours
    {
      { out: "a" } => /output:/, { interval: 1000 } => /rate:/, { mode: :object } => /:alloc/,
      { metadata: {} } => /tags:/, { raw: true } => /leave it out/
    }.each { |options, message| assert_refused(ArgumentError, message) { Inprof.start(**options) } }
  end
end
