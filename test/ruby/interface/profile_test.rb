# frozen_string_literal: true

require "test_helper"

class ProfileTest < InprofTest
  module Priced
    def price = burn_until_sampled
    def self.load = burn_until_sampled
  end

  class Cart
    include Priced

    LINE = __LINE__
    def total = burn_until_sampled
    def self.build = burn_until_sampled

    def each_item
      [1].each_slice(1) do
        burn_until_sampled
      end
    end
  end

  def test_methods_have_their_class_file_and_line
    frames = frames_of { [Cart.new.total, Cart.build, Cart.new.price, Priced.load] }
    assert_includes frames, ["ProfileTest::Cart#total", File.expand_path(__FILE__, @home), Cart::LINE + 1]
    assert_empty %w[ProfileTest::Cart.build ProfileTest::Priced#price ProfileTest::Priced.load] - frames.map(&:first)
  end

  def test_a_block_has_the_name_of_its_method_and_its_own_line
    frames = frames_of { Cart.new.each_item }
    lines = frames.filter_map { |name, _, line| line - Cart::LINE if name == "ProfileTest::Cart#each_item" }
    assert_equal [5, 6], lines
    assert_includes frames, ["Enumerable#each_slice", "", 0]
  end

  def test_anonymous_classes_have_no_address
    names = frames_of do
      2.times { Class.new { def nameless = burn_until_sampled }.new.nameless }
      Object.new.tap { |object| def object.nameless = burn_until_sampled }.nameless
    end
    assert_equal ["#<Class>#nameless", "#<Object>.nameless"], names.map(&:first).grep(/nameless/).uniq
  end

  def test_threads_have_their_whole_names
    gate = Queue.new
    older = Thread.new { gate.pop && work("older") }
    older.name = "named before the sampling began"
    samples = sampled do
      work("main")
      (gate << true) && older.join
      Thread.new { work("unnamed") }.join
      Thread.new { (Thread.current.name = "named by itself, später") && work("newer") }.join
    end
    expected = { "main" => "main", "older" => older.name, "unnamed" => "thread", "newer" => "named by itself, später" }
    assert_equal expected.to_a, samples.map { |s| [s.tags["phase"], s.thread_name] }.uniq.select(&:first)
  end

  def test_the_fields_of_a_sample
    began = Time.now.to_f
    sample = Inprof.run(rate: 2000, tags: { region: :eu }) { work(1) }.samples.find { |s| s.tags["phase"] }
    assert_equal [{ "region" => "eu", "phase" => "1" }, %i[samples cpu]], [sample.tags, sample.values.keys]
    assert_equal [Process.pid] * 2, [sample.pid, sample.thread_id]
    assert_includes began..Time.now.to_f, sample.time
  end

  def test_samples_outlive_their_profile
    samples = Inprof.run(rate: 2000) { burn_until_sampled }.samples
    first = samples.next
    GC.start
    assert_equal samples.first(2), [first, samples.next]
  end

  def test_report_and_inspect
    profile = Inprof.run(rate: 2000) { Inprof.tag(phase: "später") { burn_until_sampled(20) } }
    assert_includes profile.report, "Object#spin"
    assert_includes profile.report(by: :phase), "später"
    assert_match(/\A#<Inprof::Profile of \d+ samples/, profile.inspect)
    assert_empty %i[samples lost rate timer threads overhead] - profile.stats.keys
  end

  def test_save_and_load
    %w[a b].each { |name| Inprof.run(rate: 2000) { work(name) }.save(Pathname("#{name}.inprof")) }
    profile = Inprof.load("a.inprof", Pathname("b.inprof"))
    assert_equal %w[a b], phases(profile)
    assert_refused(ArgumentError, /pb\.gz/) { profile.save("a.txt") }
    assert_refused(Inprof::Error, %r{no/a}) { profile.save("no/a.folded") }
  end

  def test_load_says_what_is_wrong
    assert_raises(ArgumentError) { Inprof.load }
    assert_refused(Inprof::Error, /missing/) { Inprof.load("missing") }
    Inprof.run("cut.inprof", rate: 2000) { burn_until_sampled }
    File.truncate("cut.inprof", File.size("cut.inprof") - 1)
    assert_output("", /inprof: .*cut\.inprof/) { Inprof.load("cut.inprof") }
  end

  private

  def frames_of(&) = sampled(&).flat_map(&:stack).uniq.map(&:to_a)
end
